//! What is to be booted, before it is put in any container.

use crate::support::{its, keys, payload, Run, Scratch};

/// Appending puts the DTB after an ARM kernel, and a stub before an arm64 one.
#[derive(Clone, Copy)]
pub enum Arch {
    Arm,
    Arm64,
}

impl Arch {
    pub fn name(self) -> &'static str {
        match self {
            Self::Arm => "arm",
            Self::Arm64 => "arm64",
        }
    }
}

pub struct Inputs {
    pub arch: Arch,
    pub kernel: Vec<u8>,
    /// What the kernel is said to have, where the user has a say.
    pub compression: &'static str,
    pub load: u64,
    pub entry: u64,
    pub dtb: Vec<u8>,
    pub initramfs: Option<Vec<u8>>,
    /// Options that describe the board's U-Boot.
    pub board: &'static str,
}

pub fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(payload(name)).unwrap()
}

/// U-Boot's `.config` for ARM of either width, with gzip but no LZMA.
pub const CONFIG: &str = "CONFIG_ARM=y\nCONFIG_ARM64=y\nCONFIG_FIT=y\nCONFIG_SHA256=y\n\
    CONFIG_RSA=y\nCONFIG_FIT_SIGNATURE=y\nCONFIG_CMD_BOOTI=y\nCONFIG_LEGACY_IMAGE_FORMAT=y\n\
    CONFIG_GZIP=y\n# CONFIG_LZMA is not set\n";

impl Inputs {
    pub fn sound(arch: Arch) -> Self {
        let (kernel, dtb, load) = match arch {
            Arch::Arm => (bytes("zImage"), bytes("arm32.dtb"), 0x8200_0000),
            Arch::Arm64 => (bytes("Image"), bytes("alpha.dtb"), 0x4040_0000),
        };
        let (compression, board) = ("none", "");
        Self { arch, kernel, compression, load, entry: load, dtb, initramfs: None, board }
    }

    pub fn move_to(&mut self, load: u64) {
        (self.load, self.entry) = (load, load);
    }

    pub fn set_kernel(&mut self, kernel: Vec<u8>, compression: &'static str) {
        (self.kernel, self.compression) = (kernel, compression);
    }

    pub fn source(&self) -> String {
        let Self { compression, load, entry, .. } = self;
        let kernel = format!(
            "os = \"linux\"; compression = \"{compression}\"; load = <{load:#x}>; entry = <{entry:#x}>;"
        );
        let mut images = its::image("kernel", "kernel", "kernel", &kernel)
            + &its::image("fdt", "board.dtb", "flat_dt", "");
        let mut roles = String::from("kernel = \"kernel\"; fdt = \"fdt\";");
        if self.initramfs.is_some() {
            images += &its::image("ramdisk", "initramfs", "ramdisk", "os = \"linux\";");
            roles += " ramdisk = \"ramdisk\";";
        }
        its::source(&images, &format!("first {{ {roles} }};")).replace("arm64", self.arch.name())
    }

    /// A folder with the parts as loose files, and an `image.its` that names them.
    pub fn files(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write("kernel", &self.kernel);
        scratch.write("board.dtb", &self.dtb);
        // A multi-file image needs a second part; four zeros stand for none.
        scratch.write("initramfs", self.initramfs.as_deref().unwrap_or(&[0; 4]));
        scratch.write("image.its", self.source());
        scratch.write(".config", CONFIG);
        scratch
    }

    /// As `files`, with what the routes' scripts need. `rule` is the one that the fault breaks.
    pub fn scratch(&self, rule: Option<&str>) -> Scratch {
        let scratch = self.files();
        keys::add_rsa(&scratch);
        scratch.write("sound.dtb", Self::sound(self.arch).dtb);
        scratch.write("variables", self.variables(rule));
        scratch
    }

    fn variables(&self, rule: Option<&str>) -> String {
        let Self { compression, load, entry, board, .. } = self;
        let arch = self.arch.name();
        let (initramfs, inside) = match self.initramfs {
            Some(_) => ("--initramfs initramfs", format!("--initramfs initramfs --load {load:#x}")),
            None => ("", String::new()),
        };
        let allow = rule.map(|rule| format!("--allow {rule}")).unwrap_or_default();
        format!(
            "PARTS='--kernel kernel --dtb board.dtb {initramfs} --load {load:#x} --entry {entry:#x}'
            HEADER='-A {arch} -O linux -C {compression} -a {load:x} -e {entry:x}'
            INSIDE='{inside}' BOARD='{board}' ALLOW='{allow}'"
        )
    }
}

/// Runs a route's script in a folder from `Inputs::scratch`.
pub fn run(scratch: &Scratch, script: &str) -> Run {
    scratch.shell(&format!(". ./variables; {script}"))
}
