# What the mkfit and mkfit-image classes share. Inherit one of those instead.

# Options for every run, such as "--strict --allow weak-hash --max-size 32M".
MKFIT_ARGS ??= ""
# Certificates or control DTBs to verify against, in place of the signing key's own.
MKFIT_VERIFY_KEYS ??= ""
# The loader to check for: "u-boot", "barebox" or "none". "auto" goes by the machine.
MKFIT_LOADER ??= "auto"
# Those entries of UBOOT_CONFIG that boot the image; by default, all.
MKFIT_UBOOT_CONFIGS ??= ""

def mkfit_user_args(d):
    import shlex

    return shlex.split(d.getVar("MKFIT_ARGS") + " " + (d.getVar("MKFIT_BUILD_ARGS") or ""))

def mkfit_loader(d):
    """The loader that the layer tells mkfit of; "none" if the user's own options do."""
    choice = d.getVar("MKFIT_LOADER")
    if choice not in mkfit.loader.CHOICES:
        bb.fatal('MKFIT_LOADER must be one of %s, not "%s"' % (", ".join(mkfit.loader.CHOICES), choice))
    if mkfit.loader.is_named(mkfit_user_args(d)):
        return "none"
    if choice != "auto":
        return choice
    # Without one of these, BitBake skips U-Boot's recipe.
    has_u_boot = bool(d.getVar("UBOOT_MACHINE") or d.getVar("UBOOT_CONFIG"))
    provider = d.getVar("PREFERRED_PROVIDER_virtual/bootloader") or ""
    return mkfit.loader.of_machine(provider, has_u_boot, bool(d.getVar("BAREBOX_CONFIG")))

def mkfit_wait_for_loader(d, task):
    """Makes a task wait for U-Boot's .config, and says whether there is one to wait for."""
    if mkfit_loader(d) != "u-boot":
        return False
    d.appendVarFlag(task, "depends", " virtual/bootloader:do_mkfit_share_config")
    return True

def mkfit_loader_options(d):
    """The options for each build of the loader, by its name."""
    loader = mkfit_loader(d)
    if loader != "u-boot":
        return {loader: ["--loader", loader]} if loader == "barebox" else {}
    configs = mkfit.loader.shared_configs(d.getVar("MKFIT_UBOOT_CONFIG_DIR"))
    if not configs:
        bb.warn('virtual/bootloader left no U-Boot .config, so mkfit checks for any U-Boot: give --uboot-config in MKFIT_ARGS, or set MKFIT_LOADER = "none"')
        return {}
    names = d.getVar("MKFIT_UBOOT_CONFIGS").split() or list(configs)
    for name in names:
        if name not in configs:
            bb.fatal('MKFIT_UBOOT_CONFIGS names "%s", but U-Boot has only: %s' % (name, ", ".join(configs)))
    return {name: ["--uboot-config", configs[name]] for name in names}

def mkfit_run(arguments, loaders):
    import shlex

    # BitBake would not know that a task had read a mkfit.toml from above its folder.
    if not mkfit.loader.has_option(arguments, "--settings", "--no-settings"):
        arguments = arguments + ["--no-settings"]
    for options in list(loaders.values()) or [[]]:
        bb.note("mkfit " + shlex.join(arguments + options))
    return mkfit.findings.run_for_each(arguments, loaders)

def mkfit_raise(findings, fatal=True):
    for finding in findings:
        (bb.error if finding.is_error and fatal else bb.warn)(finding.text)
    if fatal and any(finding.is_error for finding in findings):
        bb.fatal("mkfit refused the image. `mkfit explain RULE` describes a rule, and --allow RULE in MKFIT_ARGS silences it.")

def mkfit_signing_keys(d, folder, names):
    """The files that check signatures by these keys."""
    keys = [mkfit.findings.key_file(folder or "", name) for name in names if name]
    if not any(keys) and not d.getVar("MKFIT_VERIFY_KEYS"):
        bb.warn("mkfit found no certificate for the signing key, so it checks no signature: set MKFIT_VERIFY_KEYS")
    return [key for key in keys if key]

def mkfit_verify(d, image, keys, loaders):
    import shlex

    arguments = ["verify", image] + shlex.split(d.getVar("MKFIT_ARGS"))
    for key in shlex.split(d.getVar("MKFIT_VERIFY_KEYS")) or keys:
        arguments += ["--key", key]
    return mkfit_run(arguments, loaders)
