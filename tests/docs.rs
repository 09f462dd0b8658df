//! Every command in the README, the manual and `--help` is run here.

mod support;

use std::fs;

use support::{project, Run, Scratch, MKFIT};

/// The blocks of a page that are fenced as `kind`.
fn blocks(page: &str, kind: &str) -> Vec<String> {
    let text = fs::read_to_string(project(page)).unwrap();
    text.split("\n```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(kind)?.strip_prefix('\n'))
        .map(|block| format!("{block}\n"))
        .collect()
}

fn pages() -> Vec<String> {
    let names = fs::read_dir(project("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.map(|name| format!("docs/{name}")).chain(["README.md".into()]).collect()
}

fn prepared() -> Scratch {
    let scratch = Scratch::with_payloads();
    scratch.write("image.its", fs::read(project("examples/quickstart/image.its")).unwrap());
    scratch
}

#[test]
#[ignore = "needs openssl and make"]
fn the_commands_of_each_page_work() {
    let scripts: Vec<String> = pages()
        .iter()
        .map(|page| blocks(page, "sh").concat())
        .filter(|script| !script.is_empty())
        .collect();
    assert!(scripts.len() >= 8);
    for script in scripts {
        prepared().shell(&script).ok();
    }
    // The manual shows findings on purpose, but a newcomer must meet none.
    prepared().shell(&blocks("README.md", "sh").concat()).omits("warning[");
}

#[test]
fn the_readmes_first_command_builds_in_silence() {
    let command = blocks("README.md", "console").concat();
    let words =
        command.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let scratch = Scratch::new();
    scratch.link("examples", project("examples"));
    scratch.mkfit(&format!("{words} -o image.itb --strict")).clean();
}

#[test]
fn the_readme_shows_real_output() {
    let scratch = prepared();
    let map = scratch
        .shell("mkfit build image.its; mkfit inspect image.itb --config alpha")
        .clean()
        .stdout;
    scratch.write("image.its", scratch.text("image.its").replacen("0x48000000", "0x40201000", 1));
    let finding = scratch.mkfit("build image.its").exits(1).stderr;
    let shown = blocks("README.md", "text");
    assert!(
        shown.len() == 2 && finding.contains(&shown[0]) && map.contains(&shown[1]),
        "{finding}{map}"
    );
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string(project("README.md")).unwrap();
    for page in pages() {
        assert!(page == "README.md" || readme.contains(&format!("]({page})")), "{page}");
        let text = fs::read_to_string(project(&page)).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.is_empty() && !link.contains("://"))
        {
            assert!(project(&page).with_file_name(link).exists(), "{page}: {link}");
        }
    }
}

#[test]
fn each_subcommands_help_has_an_example_that_parses() {
    let help = Scratch::new().mkfit("--help").clean().stdout;
    let list = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let commands: Vec<&str> = list
        .lines()
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|&name| name != "help")
        .collect();
    assert!(commands.len() >= 15);
    for command in commands {
        let scratch = prepared();
        let help = scratch.mkfit(&format!("{command} --help")).clean().stdout.replace("\\\n", "");
        let examples: Vec<&str> = help
            .split("\nExample")
            .skip(1)
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("  mkfit "))
            .collect();
        assert!(!examples.is_empty(), "{command}");
        for example in examples {
            // An example may name files that only its user has, but its options must be real.
            let run = scratch.shell(&format!("mkfit {example}"));
            assert!(matches!(run.code, Some(0 | 1)) && !run.stderr.contains("[usage]"), "{run:?}");
        }
    }
}

#[test]
#[ignore = "needs QEMU"]
fn the_qemu_example_boots() {
    let _alone = support::lock("qemu");
    support::corpus("netboot", "arm64");
    Scratch::new()
        .shell(&shlex::try_quote(project("examples/qemu-arm64/run").to_str().unwrap()).unwrap())
        .clean()
        .says("OK: saw 'Run /init");
}

#[test]
#[ignore = "needs script"]
fn long_work_shows_progress_only_on_a_terminal() {
    let scratch = prepared();
    scratch.write(
        "image.its",
        scratch.text("image.its").replace("sha256", "md5\"; }; hash-2 { algo = \"sha512"),
    );
    scratch.shell("truncate -s 700M initramfs.cpio.gz").ok();
    scratch
        .shell("TERM=xterm script -qec 'mkfit build image.its' /dev/null")
        .ok()
        .says("writing [=");
    Run::of(&mut scratch.command(MKFIT, "verify image.itb")).ok().omits("\r");
}

#[test]
fn a_module_uses_only_the_rows_above_its_own() {
    let page = fs::read_to_string(project("docs/architecture.md")).unwrap();
    let rows: Vec<Vec<&str>> = page
        .lines()
        .filter(|line| line.starts_with("| `"))
        .skip(1)
        .map(|line| line.split('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect())
        .collect();
    let row_of = |module: &str| rows.iter().position(|row| row.contains(&module));
    let mut pending = vec![project("src")];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let top = path
            .strip_prefix(project("src"))
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        if ["lib", "main"].contains(&top) {
            continue;
        }
        let own = row_of(top).unwrap_or_else(|| panic!("{top} is not in the table"));
        let text = fs::read_to_string(&path).unwrap();
        // Unit tests may build their inputs with any module.
        for rest in text.split("#[cfg(test)]").next().unwrap().split("crate::").skip(1) {
            let names = if rest.starts_with('{') {
                rest.split('}').next()
            } else {
                rest.split(|c: char| !c.is_alphanumeric()).next()
            };
            for used in
                names.unwrap().split(|c: char| !c.is_alphanumeric()).filter(|&used| used != top)
            {
                assert!(row_of(used).is_none_or(|row| row < own), "{} uses {used}", path.display());
            }
        }
    }
}
