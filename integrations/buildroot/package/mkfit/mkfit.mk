################################################################################
#
# mkfit
#
################################################################################

MKFIT_VERSION = 0.1.0
MKFIT_LICENSE = Apache-2.0 or MIT

# host-uboot-tools and host-dtc own these names in bin. The links are relative,
# since the host folder is copied for each package and into the SDK.
HOST_MKFIT_STAND_INS = mkimage dumpimage fit_check_sign fdt_add_pubkey dtc fdtoverlay fdtget fdtput dt-validate dt-mk-schema
HOST_MKFIT_STAND_IN_DIR = $(HOST_DIR)/libexec/mkfit

define HOST_MKFIT_INSTALL_STAND_INS
	mkdir -p $(HOST_MKFIT_STAND_IN_DIR)
	$(foreach tool,$(HOST_MKFIT_STAND_INS),
		ln -sf ../../bin/mkfit $(HOST_MKFIT_STAND_IN_DIR)/$(tool)
	)
endef
HOST_MKFIT_POST_INSTALL_HOOKS += HOST_MKFIT_INSTALL_STAND_INS

ifeq ($(BR2_PACKAGE_HOST_MKFIT_PREBUILT),y)

HOST_MKFIT_OPTION = BR2_PACKAGE_HOST_MKFIT_ARCHIVE
ifeq ($(HOSTARCH),aarch64)
ifneq ($(call qstrip,$(BR2_PACKAGE_HOST_MKFIT_ARCHIVE_AARCH64)),)
HOST_MKFIT_OPTION = BR2_PACKAGE_HOST_MKFIT_ARCHIVE_AARCH64
endif
endif
HOST_MKFIT_ARCHIVE = $(call qstrip,$($(HOST_MKFIT_OPTION)))
HOST_MKFIT_ARCHIVE_SHA256 = $(call qstrip,$($(HOST_MKFIT_OPTION)_SHA256))
MKFIT_SITE = $(patsubst %/,%,$(dir $(HOST_MKFIT_ARCHIVE)))
MKFIT_SOURCE = $(notdir $(HOST_MKFIT_ARCHIVE))
MKFIT_LICENSE_FILES = $(addprefix share/doc/mkfit/,LICENSE-APACHE LICENSE-MIT third-party/INDEX)

ifeq ($(BR_BUILDING),y)
ifeq ($(and $(HOST_MKFIT_ARCHIVE),$(HOST_MKFIT_ARCHIVE_SHA256)),)
$(error A prebuilt mkfit needs $(HOST_MKFIT_OPTION) and $(HOST_MKFIT_OPTION)_SHA256)
endif
endif

# The checksum comes from the configuration, so no .hash file can hold it.
BR_NO_CHECK_HASH_FOR += $(MKFIT_SOURCE)
define HOST_MKFIT_CHECK_ARCHIVE
	echo "$(HOST_MKFIT_ARCHIVE_SHA256)  $(HOST_MKFIT_DL_DIR)/$(MKFIT_SOURCE)" | sha256sum --check
endef
HOST_MKFIT_PRE_EXTRACT_HOOKS += HOST_MKFIT_CHECK_ARCHIVE

define HOST_MKFIT_INSTALL_CMDS
	$(INSTALL) -D -m 0755 $(@D)/bin/mkfit $(HOST_DIR)/bin/mkfit
endef

$(eval $(host-generic-package))

else

MKFIT_SITE = $(abspath $(BR2_EXTERNAL_MKFIT_PATH)/../..)
MKFIT_SITE_METHOD = local
MKFIT_LICENSE_FILES = LICENSE-APACHE LICENSE-MIT

# Only what the compiler reads: a checkout may hold gigabytes of build output.
HOST_MKFIT_SOURCES = Cargo.toml Cargo.lock LICENSE-APACHE LICENSE-MIT rules schemas src
HOST_MKFIT_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = \
	$(addprefix --include=/,$(HOST_MKFIT_SOURCES)) --exclude='/*'

# Buildroot vendors crates as it downloads, and a local source skips that step.
# They are kept in the download folder, where an offline build must find them.
define HOST_MKFIT_FETCH_CRATES
	cd $(@D) && $(HOST_MAKE_ENV) $(HOST_PKG_CARGO_ENV) \
		cargo fetch --locked $(if $(BR2_PRIMARY_SITE_ONLY),--offline)
endef
HOST_MKFIT_PRE_BUILD_HOOKS += HOST_MKFIT_FETCH_CRATES

$(eval $(host-cargo-package))

endif
