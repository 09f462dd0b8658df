DESCRIPTION = "mkfit, built from the source in MKFIT_SOURCE_DIR."

require mkfit.inc

MKFIT_LICENSE_DIR = ""

# Only what the compiler reads, so that other changes in the checkout rebuild nothing.
FILESEXTRAPATHS:prepend = "${MKFIT_SOURCE_DIR}:"
SRC_URI = "\
    file://Cargo.toml;subdir=${BP} \
    file://Cargo.lock;subdir=${BP} \
    file://LICENSE-APACHE;subdir=${BP} \
    file://LICENSE-MIT;subdir=${BP} \
    file://rules;subdir=${BP} \
    file://schemas;subdir=${BP} \
    file://src;subdir=${BP} \
"

require mkfit-crates.inc

inherit cargo cargo-update-recipe-crates

# The bundled zstd compresses to the same bytes as every other build of mkfit.
oe_cargo_fix_env:append() {
	unset ZSTD_SYS_USE_PKG_CONFIG
}

# Cargo would strip the binary before the packaging can.
export CARGO_PROFILE_RELEASE_STRIP = "false"

BBCLASSEXTEND = "native nativesdk"
