include $(BR2_EXTERNAL_MKFIT_PATH)/package/mkfit/mkfit.mk

ifeq ($(BR2_PACKAGE_HOST_MKFIT_MKIMAGE),y)
MKIMAGE = $(HOST_MKFIT_STAND_IN_DIR)/mkimage
# Vendor image types go on to U-Boot's own tool.
export MKFIT_FALLBACK = $(HOST_DIR)/bin/mkimage

# Whatever uses MKIMAGE depends on host-uboot-tools, whose rules are already
# made. The variable fills per-package folders; the rule sets the order.
HOST_UBOOT_TOOLS_DEPENDENCIES += host-mkfit
$(HOST_UBOOT_TOOLS_TARGET_CONFIGURE): | host-mkfit
endif

MKFIT_ITS = $(call qstrip,$(BR2_PACKAGE_HOST_MKFIT_ITS))
MKFIT_ARGS = $(call qstrip,$(BR2_PACKAGE_HOST_MKFIT_ARGS))
MKFIT_BUILD_ARGS = $(call qstrip,$(BR2_PACKAGE_HOST_MKFIT_BUILD_ARGS))
MKFIT_VERIFY_ARGS = $(addprefix --key ,$(call qstrip,$(BR2_PACKAGE_HOST_MKFIT_VERIFY_KEYS)))

# A build with both loaders does not say which one boots the image. U-Boot's
# legacy build system writes no .config.
ifeq ($(BR2_PACKAGE_HOST_MKFIT_LOADER),y)
ifeq ($(BR2_TARGET_BAREBOX):$(BR2_TARGET_UBOOT),y:)
MKFIT_LOADER = --loader barebox
else ifeq ($(BR2_TARGET_BAREBOX):$(BR2_TARGET_UBOOT_BUILD_SYSTEM_KCONFIG),:y)
MKFIT_LOADER = --uboot-config $(UBOOT_DIR)/.config
endif
endif

# The user's own options win.
MKFIT_USER_ARGS = $(subst =, ,$(MKFIT_ARGS) $(MKFIT_BUILD_ARGS))
MKFIT_NAMES_LOADER = $(filter --loader --uboot-config,$(MKFIT_USER_ARGS))
MKFIT_COMMON_ARGS = $(if $(MKFIT_NAMES_LOADER),,$(MKFIT_LOADER)) $(MKFIT_ARGS)

# $(1) is a source and $(2) its image. One that fails leaves no image to flash.
define MKFIT_BUILD_IMAGE
	rm -f $(2)
	$(HOST_DIR)/bin/mkfit build $(1) -o $(2) -I $(BINARIES_DIR) $(MKFIT_COMMON_ARGS) $(MKFIT_BUILD_ARGS)
	$(HOST_DIR)/bin/mkfit verify $(2) $(MKFIT_COMMON_ARGS) $(MKFIT_VERIFY_ARGS) || { rm -f $(2); exit 1; }
endef

ifneq ($(MKFIT_ITS),)
ifneq ($(words $(MKFIT_ITS)),$(words $(sort $(basename $(notdir $(MKFIT_ITS))))))
$(error Two sources in BR2_PACKAGE_HOST_MKFIT_ITS have the same name, and so would their images)
endif

.PHONY: mkfit-images
mkfit-images: host-mkfit target-finalize $(TARGETS_ROOTFS)
	@$(call MESSAGE,"Building FIT images")
	mkdir -p $(BINARIES_DIR)
	$(foreach its,$(MKFIT_ITS),$(call MKFIT_BUILD_IMAGE,$(its),$(BINARIES_DIR)/$(basename $(notdir $(its))).itb)$(sep))

target-post-image: mkfit-images
endif
