SUMMARY = "Compiles device trees, and builds, signs and checks U-Boot FIT images"
SECTION = "devel"

# Releases up to Yocto 6.0 know no SPDX operators, and later ones want them.
LICENSE = "${@bb.utils.contains('LAYERSERIES_CORENAMES', 'blacksail', 'Apache-2.0 OR MIT', 'Apache-2.0 | MIT', d)}"
LIC_FILES_CHKSUM = "\
    file://${MKFIT_LICENSE_DIR}LICENSE-APACHE;md5=3b83ef96387f14655fc854ddc3c6bd57 \
    file://${MKFIT_LICENSE_DIR}LICENSE-MIT;md5=af721247a023d64632908abee2fd2a06 \
"

# u-boot-tools-native and dtc-native own these names in bindir, so the links get folders of their
# own, for EXTRANATIVEPATH. They are relative, since sysroots move.
do_install:append() {
	install -d ${D}${bindir}/mkfit-uboot ${D}${bindir}/mkfit-all
	for tool in mkimage dumpimage fit_check_sign fdt_add_pubkey; do
		ln -s ../mkfit ${D}${bindir}/mkfit-uboot/uboot-$tool
		ln -s ../mkfit ${D}${bindir}/mkfit-all/uboot-$tool
		ln -s ../mkfit ${D}${bindir}/mkfit-all/$tool
	done
	for tool in dtc fdtoverlay fdtget fdtput dt-validate dt-mk-schema; do
		ln -s ../mkfit ${D}${bindir}/mkfit-all/$tool
	done
}
