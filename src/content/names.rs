//! The names of architectures, systems and image types.

/// Each row gives a variant, its number in a legacy header, its name, and its title in listings.
macro_rules! names {
    ($(#[$doc:meta])* $kind:ident $(also $alias:literal => $aliased:ident)? {
        $($variant:ident = $number:literal, $name:literal, $title:literal;)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {
            $($variant = $number,)*
        }

        impl $kind {
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            /// Takes any letter case, as U-Boot does.
            pub fn parse(name: &str) -> Option<Self> {
                $(if name.eq_ignore_ascii_case($alias) {
                    return Some(Self::$aliased);
                })?
                Self::ALL.iter().copied().find(|item| item.name().eq_ignore_ascii_case(name))
            }

            pub fn from_number(number: u8) -> Option<Self> {
                Self::ALL.iter().copied().find(|&item| item as u8 == number)
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$variant => $title,)*
                }
            }
        }
    };
}

names! {
    /// A processor architecture.
    Arch also "ppc" => Powerpc {
        Invalid = 0, "invalid", "Invalid ARCH";
        Alpha = 1, "alpha", "Alpha";
        Arm = 2, "arm", "ARM";
        X86 = 3, "x86", "Intel x86";
        Ia64 = 4, "ia64", "IA64";
        Mips = 5, "mips", "MIPS";
        Mips64 = 6, "mips64", "MIPS 64 Bit";
        Powerpc = 7, "powerpc", "PowerPC";
        S390 = 8, "s390", "IBM S390";
        Sh = 9, "sh", "SuperH";
        Sparc = 10, "sparc", "SPARC";
        Sparc64 = 11, "sparc64", "SPARC 64 Bit";
        M68k = 12, "m68k", "M68K";
        Microblaze = 14, "microblaze", "MicroBlaze";
        Nios2 = 15, "nios2", "NIOS II";
        Blackfin = 16, "blackfin", "Blackfin";
        Avr32 = 17, "avr32", "AVR32";
        Sandbox = 19, "sandbox", "Sandbox";
        Nds32 = 20, "nds32", "NDS32";
        Or1k = 21, "or1k", "OpenRISC 1000";
        Arm64 = 22, "arm64", "AArch64";
        Arc = 23, "arc", "ARC";
        X86_64 = 24, "x86_64", "AMD x86_64";
        Xtensa = 25, "xtensa", "Xtensa";
        Riscv = 26, "riscv", "RISC-V";
    }
}

impl Arch {
    /// A 64-bit U-Boot of these families also takes images marked for the 32-bit one.
    pub fn family(self) -> Self {
        match self {
            Self::X86_64 => Self::X86,
            Self::Mips64 => Self::Mips,
            Self::Sparc64 => Self::Sparc,
            other => other,
        }
    }
}

names! {
    /// An operating system, which decides how a loader starts an image.
    Os {
        Invalid = 0, "invalid", "Invalid OS";
        Openbsd = 1, "openbsd", "OpenBSD";
        Netbsd = 2, "netbsd", "NetBSD";
        Freebsd = 3, "freebsd", "FreeBSD";
        Bsd44 = 4, "4_4bsd", "4_4BSD";
        Linux = 5, "linux", "Linux";
        Svr4 = 6, "svr4", "SVR4";
        Esix = 7, "esix", "Esix";
        Solaris = 8, "solaris", "Solaris";
        Irix = 9, "irix", "Irix";
        Sco = 10, "sco", "SCO";
        Dell = 11, "dell", "Dell";
        Ncr = 12, "ncr", "NCR";
        Vxworks = 14, "vxworks", "VxWorks";
        Psos = 15, "psos", "pSOS";
        Qnx = 16, "qnx", "QNX";
        UBoot = 17, "u-boot", "U-Boot";
        Rtems = 18, "rtems", "RTEMS";
        Integrity = 21, "integrity", "INTEGRITY";
        Ose = 22, "ose", "Enea OSE";
        Plan9 = 23, "plan9", "Plan 9";
        Openrtos = 24, "openrtos", "OpenRTOS";
        ArmTrustedFirmware = 25, "arm-trusted-firmware", "ARM Trusted Firmware";
        Tee = 26, "tee", "Trusted Execution Environment";
        Opensbi = 27, "opensbi", "RISC-V OpenSBI";
        Efi = 28, "efi", "EFI Firmware";
        Elf = 29, "elf", "ELF Image";
    }
}

names! {
    /// What a payload is for.
    ImageType {
        Invalid = 0, "invalid", "Invalid Image";
        Standalone = 1, "standalone", "Standalone Program";
        Kernel = 2, "kernel", "Kernel Image";
        Ramdisk = 3, "ramdisk", "RAMDisk Image";
        Multi = 4, "multi", "Multi-File Image";
        Firmware = 5, "firmware", "Firmware";
        Script = 6, "script", "Script";
        Filesystem = 7, "filesystem", "Filesystem Image";
        FlatDt = 8, "flat_dt", "Flat Device Tree";
        Kwbimage = 9, "kwbimage", "Kirkwood Boot Image";
        Imximage = 10, "imximage", "Freescale i.MX Boot Image";
        Ublimage = 11, "ublimage", "Davinci UBL image";
        Omapimage = 12, "omapimage", "TI OMAP SPL With GP CH";
        Aisimage = 13, "aisimage", "Davinci AIS image";
        KernelNoload = 14, "kernel_noload", "Kernel Image (no loading done)";
        Pblimage = 15, "pblimage", "Freescale PBL Boot Image";
        Mxsimage = 16, "mxsimage", "Freescale MXS Boot Image";
        Gpimage = 17, "gpimage", "TI Keystone SPL Image";
        Atmelimage = 18, "atmelimage", "ATMEL ROM-Boot Image";
        Socfpgaimage = 19, "socfpgaimage", "Altera SoCFPGA CV/AV preloader";
        X86Setup = 20, "x86_setup", "x86 setup.bin";
        Lpc32xximage = 21, "lpc32xximage", "LPC32XX Boot Image";
        Rkimage = 23, "rkimage", "Rockchip Boot Image";
        Rksd = 24, "rksd", "Rockchip SD Boot Image";
        Rkspi = 25, "rkspi", "Rockchip SPI Boot Image";
        Zynqimage = 26, "zynqimage", "Xilinx Zynq Boot Image";
        Zynqmpimage = 27, "zynqmpimage", "Xilinx ZynqMP Boot Image";
        Zynqmpbif = 28, "zynqmpbif", "Xilinx ZynqMP Boot Image (bif)";
        Fpga = 29, "fpga", "FPGA Image";
        Vybridimage = 30, "vybridimage", "Vybrid Boot Image";
        Tee = 31, "tee", "Trusted Execution Environment Image";
        FirmwareIvt = 32, "firmware_ivt", "Firmware with HABv4 IVT";
        Pmmc = 33, "pmmc", "TI Power Management Micro-Controller Firmware";
        Stm32image = 34, "stm32image", "STMicroelectronics STM32 Image";
        SocfpgaimageV1 = 35, "socfpgaimage_v1", "Altera SoCFPGA A10 preloader";
        MtkImage = 36, "mtk_image", "MediaTek BootROM loadable Image";
        Imx8mimage = 37, "imx8mimage", "NXP i.MX8M Boot Image";
        Imx8image = 38, "imx8image", "NXP i.MX8 Boot Image";
        Copro = 39, "copro", "Coprocessor Image";
        SunxiEgon = 40, "sunxi_egon", "Allwinner eGON Boot Image";
        SunxiToc0 = 41, "sunxi_toc0", "Allwinner TOC0 Boot Image";
        FdtLegacy = 42, "fdt_legacy", "legacy Image with Flat Device Tree ";
        Spkgimage = 43, "spkgimage", "Renesas SPKG Image";
        Sfspl = 44, "sfspl", "StarFive SPL Image";
        TfaBl31 = 45, "tfa-bl31", "TFA BL31 Image";
        Stm32imagev2 = 46, "stm32imagev2", "STMicroelectronics STM32 Image V2.0";
        Amlimage = 47, "amlimage", "Amlogic Boot Image";
    }
}
