# Builds a recipe's own .its with mkfit, verifies it, and deploys it.
#
#   inherit mkfit-image
#   SRC_URI = "file://image.its"
#   MKFIT_DEPLOY_DEPENDS = "virtual/kernel"

inherit mkfit-common deploy nopackages

# The source, relative to S.
MKFIT_ITS ??= "image.its"
# The image's name in DEPLOY_DIR_IMAGE.
MKFIT_IMAGE ??= "${PN}.itb"
# Recipes whose do_deploy, and image recipes whose do_image_complete, supply the payloads.
MKFIT_DEPLOY_DEPENDS ??= ""
MKFIT_IMAGE_DEPENDS ??= ""
# Where #include and /incbin/ look, after the source's own folder.
MKFIT_INCLUDE_DIRS ??= "${DEPLOY_DIR_IMAGE}"
# Options for `mkfit build` alone, such as "--external -D BOARD=2".
MKFIT_BUILD_ARGS ??= ""
# The image is signed if there is a key folder: by default, with the kernel's key.
MKFIT_SIGN_KEYDIR ??= "${@d.getVar('UBOOT_SIGN_KEYDIR') if d.getVar('UBOOT_SIGN_ENABLE') == '1' else ''}"
MKFIT_SIGN_KEYNAME ??= "${@d.getVar('UBOOT_SIGN_KEYNAME') or ''}"

DEPENDS += "${MKFIT_PROVIDER}"
INHIBIT_DEFAULT_DEPS = "1"
PACKAGE_ARCH = "${MACHINE_ARCH}"

# Yocto 5.0 has no UNPACKDIR.
S = "${@d.getVar('UNPACKDIR') or d.getVar('WORKDIR')}"
B = "${WORKDIR}/build"

do_configure[noexec] = "1"
do_install[noexec] = "1"

python () {
    mkfit_wait_for_loader(d, "do_compile")
    if d.getVar("FIT_GENERATE_KEYS") != "1":
        return
    # In older releases the kernel's own recipe makes the keys.
    if os.path.isdir(d.expand("${COREBASE}/meta/recipes-kernel/kernel-signing-keys")):
        d.appendVar("DEPENDS", " kernel-signing-keys-native")
    else:
        d.appendVarFlag("do_compile", "depends", " virtual/kernel:do_kernel_generate_rsa_keys")
}

python do_compile() {
    image = os.path.join(d.getVar("B"), d.getVar("MKFIT_IMAGE"))
    arguments = ["build", os.path.join(d.getVar("S"), d.getVar("MKFIT_ITS")), "-o", image]
    for folder in d.getVar("MKFIT_INCLUDE_DIRS").split():
        arguments += ["-I", folder]
    keys = []
    key_folder, key_name = d.getVar("MKFIT_SIGN_KEYDIR"), d.getVar("MKFIT_SIGN_KEYNAME")
    if key_folder:
        arguments += ["-k", key_folder] + (["--key-name", key_name] if key_name else [])
        keys = mkfit_signing_keys(d, key_folder, [key_name])

    loaders = mkfit_loader_options(d)
    built = mkfit_run(arguments + mkfit_user_args(d), loaders)
    mkfit_raise(built)

    # The build has already shown its warnings, with their lines in the source.
    shown = {(finding.rule, finding.node) for finding in built}
    verified = mkfit_verify(d, image, keys, loaders)
    mkfit_raise([finding for finding in verified if finding.is_error or (finding.rule, finding.node) not in shown])
}
do_compile[cleandirs] = "${B}"
do_compile[depends] += "${@' '.join(name + ':do_deploy' for name in d.getVar('MKFIT_DEPLOY_DEPENDS').split())}"
do_compile[depends] += "${@' '.join(name + ':do_image_complete' for name in d.getVar('MKFIT_IMAGE_DEPENDS').split())}"

do_deploy() {
	install -m 0644 "${B}/${MKFIT_IMAGE}" "${DEPLOYDIR}/"
}
addtask deploy after do_compile before do_build
