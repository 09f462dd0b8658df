//! The external tree's own rules, under a makefile that plays Buildroot's part.

use crate::support::its::uboot_config;
use crate::support::{project, Run, Scratch, MKFIT};
use crate::{assert_enough_to_build, stand_ins, text_of, with_examples, VERSION};

const FRAME: &str = "\
qstrip = $(strip $(subst \",,$(1)))
MESSAGE = echo $(1)
define sep


endef
HOST_DIR = $(CURDIR)/host
BINARIES_DIR = $(CURDIR)/images
UBOOT_DIR = $(CURDIR)
TARGETS_ROOTFS = rootfs-cpio
HOST_UBOOT_TOOLS_TARGET_CONFIGURE = configure-uboot-tools
include $(BR2_EXTERNAL_MKFIT_PATH)/external.mk
host-mkfit:
\t$(HOST_MKFIT_INSTALL_STAND_INS)
target-finalize:
rootfs-cpio:
\tmkdir -p images && cp late/* images
target-post-image:
\t@echo post-image sees: && ls images
archive:
\t@echo $(MKFIT_SOURCE) $(HOST_MKFIT_ARCHIVE_SHA256)
header: configure-uboot-tools
\t$(MKIMAGE) -A arm64 -T ramdisk -C none -d late/initramfs.cpio.gz rootfs.cpio.uboot
";

fn setting(name: &str) -> String {
    let package = text_of("integrations/buildroot/package/mkfit/mkfit.mk");
    let value = package.lines().find_map(|line| line.strip_prefix(&format!("{name} = ")));
    value.unwrap().to_string()
}

/// The quickstart example, whose ramdisk appears only once the root file system is made.
fn board() -> Scratch {
    let scratch = with_examples(&["quickstart"]);
    scratch.write("Makefile", FRAME);
    scratch.shell("mkdir -p late host/bin && mv quickstart/initramfs.cpio.gz late").ok();
    scratch.link("host/bin/mkfit", MKFIT);
    scratch
}

fn make(scratch: &Scratch, words: &str) -> Run {
    let mut command = scratch.command("make", &format!("--silent {words}"));
    Run::of(command.env("BR2_EXTERNAL_MKFIT_PATH", project("integrations/buildroot")))
}

#[test]
fn the_package_has_this_version_its_sources_and_every_stand_in() {
    assert_eq!(setting("MKFIT_VERSION"), VERSION);
    assert_enough_to_build(&setting("HOST_MKFIT_SOURCES").split(' ').collect::<Vec<_>>());
    let mut plain = stand_ins();
    plain.retain(|name| !name.starts_with("uboot-"));
    assert_eq!(plain, setting("HOST_MKFIT_STAND_INS").split(' ').map(String::from).collect());
}

#[test]
#[ignore = "needs make"]
fn images_come_between_the_root_file_system_and_the_post_image_scripts() {
    let scratch = board();
    scratch.write("quickstart/second.its", scratch.read("quickstart/image.its"));
    let sources = "BR2_PACKAGE_HOST_MKFIT_ITS='quickstart/image.its quickstart/second.its'";
    make(&scratch, &format!("target-post-image {sources}"))
        .ok()
        .says("post-image sees:\nimage.itb\ninitramfs.cpio.gz\nsecond.itb\n");
    make(&scratch, "target-post-image BR2_PACKAGE_HOST_MKFIT_ITS='a/image.its b/image.its'")
        .exits(2)
        .says("the same name");
}

#[test]
#[ignore = "needs make"]
fn an_image_that_fails_to_verify_stops_the_build_and_is_removed() {
    let scratch = board();
    crate::support::keys::add_rsa(&scratch);
    let unsigned = "target-post-image BR2_PACKAGE_HOST_MKFIT_ITS=quickstart/image.its \
                    BR2_PACKAGE_HOST_MKFIT_VERIFY_KEYS=dev.pub";
    make(&scratch, &format!("{unsigned} BR2_PACKAGE_HOST_MKFIT_BUILD_ARGS='--key keys/dev.key'"))
        .ok();
    make(&scratch, unsigned).exits(2).says("FAILED").omits("post-image sees");
    assert!(!scratch.path("images/image.itb").exists());
}

#[test]
#[ignore = "needs make"]
fn the_builds_loader_is_passed_unless_the_user_says_otherwise() {
    let scratch = board();
    uboot_config(&scratch, "2025.01", "SYS_BOOTM_LEN=0x100");
    let images = |words: &str| {
        let options =
            "BR2_PACKAGE_HOST_MKFIT_ITS=quickstart/image.its BR2_PACKAGE_HOST_MKFIT_LOADER=y";
        make(&scratch, &format!("mkfit-images {options} {words}"))
    };
    let u_boot = "BR2_TARGET_UBOOT=y BR2_TARGET_UBOOT_BUILD_SYSTEM_KCONFIG=y";
    images(u_boot).exits(2).says("error[kernel-too-large]");
    for other in [
        "BR2_PACKAGE_HOST_MKFIT_LOADER=",
        "BR2_PACKAGE_HOST_MKFIT_ARGS=--loader=u-boot",
        "BR2_PACKAGE_HOST_MKFIT_BUILD_ARGS='--loader barebox'",
        "BR2_TARGET_BAREBOX=y",
        "BR2_TARGET_UBOOT_BUILD_SYSTEM_KCONFIG=",
    ] {
        images(&format!("{u_boot} {other}")).ok();
    }
    let external = "BR2_PACKAGE_HOST_MKFIT_BUILD_ARGS=--external";
    images(external).ok();
    images(&format!("{external} BR2_TARGET_BAREBOX=y")).exits(2).says("error[barebox-lacks]");
}

#[test]
#[ignore = "needs make"]
fn mkimage_is_mkfit_and_is_installed_first() {
    let scratch = board();
    make(&scratch, "header BR2_PACKAGE_HOST_MKFIT_MKIMAGE=y").ok().says("RAMDisk Image");
    scratch.mkfit("verify rootfs.cpio.uboot").ok();
}

#[test]
#[ignore = "needs make"]
fn the_prebuilt_archive_is_picked_by_host() {
    let scratch = board();
    let archive = |option: &str, name: &str| {
        format!("BR2_PACKAGE_HOST_MKFIT_{option}=file:///{name}.tar.gz BR2_PACKAGE_HOST_MKFIT_{option}_SHA256={name}")
    };
    let (usual, arm) = (archive("ARCHIVE", "usual"), archive("ARCHIVE_AARCH64", "arm"));
    for (host, more, expected) in
        [("x86_64", &*arm, "usual"), ("aarch64", &arm, "arm"), ("aarch64", "", "usual")]
    {
        let words =
            format!("archive BR2_PACKAGE_HOST_MKFIT_PREBUILT=y HOSTARCH={host} {usual} {more}");
        make(&scratch, &words).ok().says(&format!("{expected}.tar.gz {expected}"));
    }
}
