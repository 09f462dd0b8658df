# Routes the stock FIT and uImage classes through mkfit, and verifies what they build.
#
# In local.conf: INHERIT += "mkfit"

inherit mkfit-common

# Set to "0" for a recipe that is to keep U-Boot's tools.
MKFIT_ENABLE ??= "1"
# Set to "0" to see errors as warnings.
MKFIT_FATAL ??= "1"
# "uboot" replaces the uboot-* tools; "all" also plain mkimage, dtc, dt-validate and their sisters.
MKFIT_STAND_INS ??= "uboot"

def mkfit_checks(d):
    """For each task of this recipe that writes an image, the function that verifies it."""
    types = (d.getVar("KERNEL_IMAGETYPES") or "").split()
    checks = {}
    if bb.data.inherits_class("kernel-fit-image", d):
        checks["do_compile"] = "mkfit_check_kernel_fit"
    if bb.data.inherits_class("kernel-fitimage", d) and "fitImage" in types:
        checks["do_assemble_fitimage"] = "mkfit_check_old_kernel_fit"
        if d.getVar("INITRAMFS_IMAGE"):
            checks["do_assemble_fitimage_initramfs"] = "mkfit_check_old_initramfs_fit"
    # With KEEPUIMAGE the kernel's own makefiles write the uImage.
    if bb.data.inherits_class("kernel-uimage", d) and "uImage" in types and d.getVar("KEEPUIMAGE") != "yes":
        checks["do_uboot_mkimage"] = "mkfit_check_uimage"
    if bb.data.inherits_class("uboot-sign", d) and d.getVar("UBOOT_FITIMAGE_ENABLE") == "1":
        # Before Yocto 5.3 a kernel recipe may inherit uboot-sign too, and builds no U-Boot.
        if not bb.data.inherits_class("kernel", d):
            checks["do_uboot_assemble_fitimage"] = "mkfit_check_uboot_fit"
    return checks

python () {
    if not bb.utils.to_boolean(d.getVar("MKFIT_ENABLE")):
        return
    stand_ins = d.getVar("MKFIT_STAND_INS")
    if stand_ins not in ("uboot", "all"):
        bb.fatal('MKFIT_STAND_INS must be "uboot" or "all", not "%s"' % stand_ins)

    checks = mkfit_checks(d)
    adds_key = bb.data.inherits_class("uboot-sign", d) and d.getVar("UBOOT_SIGN_ENABLE") == "1"
    compiles_trees = bb.data.inherits_class("devicetree", d) and stand_ins == "all"
    if not (checks or adds_key or compiles_trees):
        return

    d.appendVar("DEPENDS", " ${MKFIT_PROVIDER}")
    # PATH, not UBOOT_MKIMAGE: some classes ignore that, and a BSP's wrapper in it keeps working.
    d.appendVar("EXTRANATIVEPATH", " mkfit-" + stand_ins)
    # PATH is left out of task signatures, and this choice must not be.
    for task in ("do_compile", "do_uboot_assemble_fitimage"):
        d.appendVarFlag(task, "vardeps", " MKFIT_STAND_INS")
    # Vendor image types go on to U-Boot's own tool, which the stock classes still depend on.
    if d.getVar("MKFIT_FALLBACK") is None:
        d.setVar("MKFIT_FALLBACK", "${STAGING_BINDIR_NATIVE}/uboot-mkimage")
    d.setVarFlag("MKFIT_FALLBACK", "export", "1")
    for task, check in checks.items():
        # U-Boot's recipe may need this one's sysroot or keys first. Neither comes from do_deploy,
        # so that task can wait for U-Boot's .config without making a circle.
        if check != "mkfit_check_uboot_fit" and mkfit_wait_for_loader(d, "do_deploy"):
            d.appendVarFlag("do_deploy", "prefuncs", " " + check)
        else:
            d.appendVarFlag(task, "postfuncs", " " + check)
}

def mkfit_check(d, images, keys, loaders):
    """Verifies those of the images that exist. Their names vary between releases."""
    found = sorted({os.path.realpath(image) for image in images if os.path.isfile(image)})
    if not found:
        bb.warn("mkfit found no image to verify; it looked for " + ", ".join(images))
    findings = [finding for image in found for finding in mkfit_verify(d, image, keys, loaders)]
    mkfit_raise(findings, bb.utils.to_boolean(d.getVar("MKFIT_FATAL")))

def mkfit_kernel_keys(d):
    # The FIT_KERNEL_SIGN_ variables are newer, and default to the UBOOT_SIGN_ ones.
    if not bb.utils.to_boolean(d.getVar("FIT_KERNEL_SIGN_ENABLE") or d.getVar("UBOOT_SIGN_ENABLE")):
        return []
    names = [d.getVar("FIT_KERNEL_SIGN_KEYNAME") or d.getVar("UBOOT_SIGN_KEYNAME")]
    if bb.utils.to_boolean(d.getVar("FIT_SIGN_INDIVIDUAL")):
        names.append(d.getVar("UBOOT_SIGN_IMG_KEYNAME"))
    return mkfit_signing_keys(d, d.getVar("FIT_KERNEL_SIGN_KEYDIR") or d.getVar("UBOOT_SIGN_KEYDIR"), names)

def mkfit_kernel_outputs(d, names):
    folder = d.getVar("KERNEL_OUTPUT_DIR") or "arch/%s/boot" % d.getVar("ARCH")
    return [os.path.join(d.getVar("B"), folder, name) for name in names]

python mkfit_check_kernel_fit() {
    mkfit_check(d, [d.expand("${B}/fitImage")], mkfit_kernel_keys(d), mkfit_loader_options(d))
}

python mkfit_check_old_kernel_fit() {
    mkfit_check(d, mkfit_kernel_outputs(d, ["fitImage-none"]), mkfit_kernel_keys(d), mkfit_loader_options(d))
}

python mkfit_check_old_initramfs_fit() {
    ending = "bundle" if d.getVar("INITRAMFS_IMAGE_BUNDLE") == "1" else d.getVar("INITRAMFS_IMAGE")
    mkfit_check(d, mkfit_kernel_outputs(d, ["fitImage-" + ending]), mkfit_kernel_keys(d), mkfit_loader_options(d))
}

python mkfit_check_uimage() {
    mkfit_check(d, mkfit_kernel_outputs(d, ["uImage"]), [], mkfit_loader_options(d))
}

python mkfit_check_uboot_fit() {
    import glob

    # Each entry of UBOOT_CONFIG is built in a folder of its own.
    folder = glob.escape(d.getVar("B")) + ("/*" if d.getVar("UBOOT_CONFIG") else "")
    pattern = os.path.join(folder, d.getVar("UBOOT_FITIMAGE_BINARY"))
    for image in sorted(glob.glob(pattern)) or [pattern]:
        keys = []
        if d.getVar("SPL_SIGN_ENABLE") == "1":
            # SPL's own DTB says what the board will demand.
            control = os.path.join(os.path.dirname(image), d.getVar("SPL_DIR"), d.getVar("SPL_DTB_SIGNED"))
            keys = [control] if os.path.isfile(control) else mkfit_signing_keys(d, d.getVar("SPL_SIGN_KEYDIR"), [d.getVar("SPL_SIGN_KEYNAME")])
        config = os.path.join(os.path.dirname(image), ".config")
        is_wanted = mkfit_loader(d) == "u-boot" and mkfit.loader.is_uboot_config(config)
        mkfit_check(d, [image], keys, {"SPL": ["--uboot-config", config]} if is_wanted else {})
}
