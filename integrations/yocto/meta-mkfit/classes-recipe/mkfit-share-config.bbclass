# Copies U-Boot's .config, one for each entry of UBOOT_CONFIG, to where the image recipes find it.
# It follows do_configure, so it waits neither for U-Boot's build nor for the keys that go into it.

MKFIT_SHARED_CONFIGS = "${WORKDIR}/mkfit-configs"

python do_mkfit_share_config() {
    import shutil

    machines, names = (d.getVar("UBOOT_MACHINE") or "").split(), (d.getVar("UBOOT_CONFIG") or "").split()
    for name, path in mkfit.loader.built_configs(d.getVar("B"), machines, names).items():
        shutil.copyfile(path, os.path.join(d.getVar("MKFIT_SHARED_CONFIGS"), name + mkfit.loader.ENDING))
}
addtask mkfit_share_config after do_configure before do_rm_work

SSTATETASKS += "do_mkfit_share_config"
do_mkfit_share_config[cleandirs] = "${MKFIT_SHARED_CONFIGS}"
do_mkfit_share_config[sstate-inputdirs] = "${MKFIT_SHARED_CONFIGS}"
do_mkfit_share_config[sstate-outputdirs] = "${MKFIT_UBOOT_CONFIG_DIR}"
do_mkfit_share_config[stamp-extra-info] = "${MACHINE_ARCH}"

python do_mkfit_share_config_setscene() {
    sstate_setscene(d)
}
addtask do_mkfit_share_config_setscene
