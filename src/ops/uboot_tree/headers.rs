//! The headers that U-Boot's build makes from a `.config`, which sources may include.

use std::path::Path;

use crate::boot::UbootConfig;
use crate::dts::Generated;

/// Has a macro for each option.
pub const OPTIONS: &str = "generated/autoconf.h";

pub fn generated(top: &Path, arch: &str, config: &UbootConfig) -> Generated {
    let soc = config.text("SYS_SOC").or(config.text("SYS_CPU")).unwrap_or_default();
    let family = top.join("arch").join(arch);
    let mut soc_headers = family.join(format!("mach-{soc}/include/mach"));
    if !soc_headers.is_dir() {
        soc_headers = family.join(format!("include/asm/arch-{soc}"));
    }
    Generated {
        files: vec![(OPTIONS.into(), options(config)), ("config.h".into(), board(config))],
        links: vec![("asm/arch".into(), soc_headers)],
    }
}

fn options(config: &UbootConfig) -> String {
    let define = |(name, value): (&str, String)| format!("#define CONFIG_{name} {value}\n");
    config.macros().map(define).collect()
}

/// The board's own header, between those for all boards; releases differ in which they have.
fn board(config: &UbootConfig) -> String {
    let own = config.text("SYS_CONFIG_NAME").map(|name| format!("configs/{name}.h"));
    let names = ["config_defaults.h"].into_iter().chain(own.as_deref());
    let names = names.chain(["asm/config.h", "linux/kconfig.h", "config_fallbacks.h"]);
    let include = |name| format!("#if __has_include(<{name}>)\n#include <{name}>\n#endif\n");
    names.map(include).collect()
}
