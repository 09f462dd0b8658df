DESCRIPTION = "mkfit's static binary, from the release archive at MKFIT_BINARY_URI."

require mkfit.inc

MKFIT_LICENSE_DIR = "share/doc/mkfit/"

SRC_URI = "${MKFIT_HOST_URI};subdir=${BP};striplevel=1"

inherit native

INHIBIT_DEFAULT_DEPS = "1"
INHIBIT_SYSROOT_STRIP = "1"

python () {
    if not d.getVar("MKFIT_HOST_URI"):
        raise bb.parse.SkipRecipe("MKFIT_BINARY_URI is not set")
    if d.getVar("MKFIT_HOST_SHA256"):
        d.setVarFlag("SRC_URI", "sha256sum", d.getVar("MKFIT_HOST_SHA256"))
}

# BitBake checks the sum of a download, but not of a file:// address.
python mkfit_check_archive() {
    expected = d.getVar("MKFIT_HOST_SHA256")
    archive = bb.fetch2.localpath(d.getVar("SRC_URI").split()[0], d)
    actual = bb.utils.sha256_file(archive)
    if expected and actual != expected:
        bb.fatal("%s has the SHA-256 %s, but MKFIT_BINARY_SHA256%s is %s" % (archive, actual, d.getVar("MKFIT_HOST"), expected))
}
do_unpack[prefuncs] += "mkfit_check_archive"

do_configure[noexec] = "1"
do_compile[noexec] = "1"

do_install() {
	${S}/bin/mkfit --version || bbfatal "${MKFIT_HOST_URI} does not run on this ${BUILD_ARCH} machine"
	install -D -m 0755 ${S}/bin/mkfit ${D}${bindir}/mkfit
}
