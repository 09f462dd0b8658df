DESCRIPTION = "mkfit's static binary, from the release archive at MKFIT_BINARY_URI."

require mkfit.inc

MKFIT_LICENSE_DIR = "share/doc/mkfit/"

SRC_URI = "${MKFIT_BINARY_URI};subdir=${BP};striplevel=1"

inherit native

INHIBIT_DEFAULT_DEPS = "1"
INHIBIT_SYSROOT_STRIP = "1"

python () {
    if not d.getVar("MKFIT_BINARY_URI"):
        raise bb.parse.SkipRecipe("MKFIT_BINARY_URI is not set")
    if d.getVar("MKFIT_BINARY_SHA256"):
        d.setVarFlag("SRC_URI", "sha256sum", d.getVar("MKFIT_BINARY_SHA256"))
}

do_configure[noexec] = "1"
do_compile[noexec] = "1"

do_install() {
	${S}/bin/mkfit --version || bbfatal "${MKFIT_BINARY_URI} does not run on this ${BUILD_ARCH} machine"
	install -D -m 0755 ${S}/bin/mkfit ${D}${bindir}/mkfit
}
