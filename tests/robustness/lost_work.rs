//! Nothing of the user's is replaced, and no error is set aside unseen.

use crate::support::its::{change, made_up};

#[test]
fn extract_replaces_only_a_source_that_it_wrote() {
    let scratch = made_up("");
    let own = scratch.read("image.its");
    scratch.mkfit("build image.its").clean();
    scratch.mkfit("extract image.itb -o .").refuses("io").says("image.its");
    assert_eq!(scratch.read("image.its"), own);
    assert!(!scratch.path("kernel").exists());

    scratch.mkfit("extract image.itb -o parts").clean();
    scratch.mkfit("build image.its --timestamp 5 -E").clean();
    scratch.mkfit("extract image.itb -o parts").clean();
    let edited = scratch.text("parts/image.its").replace("Test", "Mine");
    scratch.write("parts/image.its", &edited);
    scratch.mkfit("extract image.itb -o parts").refuses("io");
    assert_eq!(scratch.text("parts/image.its"), edited);
}

#[test]
fn a_new_baseline_names_the_errors_that_it_records() {
    let scratch = made_up("");
    change(&scratch, "/images/fdt-a", "load = <0x40400000>;");
    for (path, format) in [("typo.json", "text"), ("other.json", "json")] {
        let build = format!("build image.its --baseline {path} --format {format}");
        scratch.mkfit(&build).ok().says("now records").says("load-overlap: image `fdt-a`");
        scratch.mkfit(&build).ok().omits("load-overlap");
    }
}
