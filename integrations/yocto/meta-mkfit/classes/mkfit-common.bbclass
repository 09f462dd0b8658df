# What the mkfit and mkfit-image classes share. Inherit one of those instead.

# Options for every run, such as "--strict --allow weak-hash --max-size 32M".
MKFIT_ARGS ??= ""
# Certificates or control DTBs to verify against, in place of the signing key's own.
MKFIT_VERIFY_KEYS ??= ""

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

def mkfit_verify(d, image, keys):
    import shlex

    arguments = ["verify", image] + shlex.split(d.getVar("MKFIT_ARGS"))
    for key in shlex.split(d.getVar("MKFIT_VERIFY_KEYS")) or keys:
        arguments += ["--key", key]
    bb.note("mkfit " + shlex.join(arguments))
    return mkfit.findings.run(arguments)
