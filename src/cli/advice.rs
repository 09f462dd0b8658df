//! The core's advice, in the words of each front end's own options.

use crate::diagnostic::Advice;

pub fn for_commands(advice: Advice) -> Option<String> {
    let words = match advice {
        Advice::DoNotAllow(rule) => return Some(format!("leave out --allow {}", rule.name())),
        Advice::AddIncludeFolder => "add its folder with -I",
        Advice::CompileAsUboot => "--uboot-config .config compiles as U-Boot does",
        Advice::AddCoreSchemas => "or name its `schemas` folder with one more --bindings",
        Advice::RecordBaseline => "record it again with --update-baseline",
        Advice::OutputFolder => "-o names one output; for several sources use --out-dir",
        Advice::NameOutput => "name the output with -o",
        Advice::ExtractDamaged => "--ignore-hashes extracts it too",
        Advice::ScanDump => "if it is a flash dump, `mkfit inspect --scan` finds the images in it",
        Advice::GiveArch => "give --arch, such as `--arch mips` for a vmlinux.bin",
        Advice::GiveLoad => "with `pack` or `append`, give the load address with --load",
        Advice::GiveProgramAddress => {
            "write FILE@ADDRESS, or give its ELF file or the board's --uboot-config"
        }
        Advice::NameBoard => {
            "give each its own, with --board NAME=BASE+OVERLAY and {name} in --config-name"
        }
        Advice::RaiseLoad => "a higher --load needs less",
        Advice::LeaveOutEntry => "leave out --entry",
        Advice::GiveDtbLoad => "with `pack`, give --dtb-load an address, or `auto`",
        Advice::GiveBoardDtb => "give the board's DTB with --dtb, and overlays with --overlay",
        Advice::MergeOverlays => "or apply them now, with --merge-overlays",
        Advice::ChooseLayout => "place the data with --external, --align or --position",
        Advice::GiveMemory => "set it with --memory SIZE@ADDRESS",
        Advice::GiveConsole => "name one with --cmdline 'console=…'",
        Advice::GiveKernelMemory => {
            "give --kernel-memory with the distance from _text to _end in System.map"
        }
        Advice::ChooseConfiguration => "name a configuration with --config",
        Advice::BuildEachConfiguration => "or give a folder as -o, for one file each",
        Advice::UseUimage => "--uimage flattens an ELF file",
        Advice::KeepHeader => "--uimage gives it one",
        Advice::UseMulti => "if the board's U-Boot knows device trees, use --multi or `mkfit pack`",
        Advice::CarryRamdiskApart => "--multi or --ramdisk-output FILE carry the initramfs apart",
        Advice::LeaveOutRamdiskOutput => "leave out --ramdisk-output",
        Advice::StateBootmLen => "tell mkfit the board's value with --bootm-len or --uboot-config",
        Advice::StateImageAddress => {
            "or load the image elsewhere, and say where with --fit-address"
        }
        Advice::StateImageAddressFirst => "with --fit-address, mkfit keeps clear of the image",
        Advice::StateLoader => "or name the board's loader, with --loader or --uboot-config",
        Advice::StateRam => "--ram SIZE@ADDRESS tells it",
        Advice::StateSram => "if that is SRAM, name it with a further --ram",
        Advice::NameSpl => "--loader spl checks it for SPL",
        Advice::UnpackAll => "--unpack all reads it",
        Advice::SignWithKeys => "finish it with `mkfit sign -k KEYDIR`",
        Advice::SignAgain => "sign it again with `mkfit sign`, which covers every image",
        Advice::SignLater => "or pass --sign-later and finish with `mkfit sign`",
        Advice::NameBothSignatures => {
            "or name both signatures in the source and build with --sign-later"
        }
        Advice::GiveKey => "pass -k KEYDIR or --key FILE",
        Advice::GiveKeyFolder => "pass that folder with -k",
        Advice::GatherKeysInFolder => "put all the keys in a folder for -k",
        Advice::GiveCertificate => "pass its certificate with --key",
        Advice::NameKey => "say which it is, or name a new signature, with --key-name",
        Advice::ChooseKey => "choose one with --key-name",
        Advice::GiveAlgorithm => "give the key, or --algo",
        Advice::RequireAnyKey => "with --required-mode any, one of them will do",
        Advice::ReplacePayload => "--replace IMAGE=FILE gives an image other data",
        Advice::ExtractPayload => "`mkfit extract` writes it to a file",
        Advice::ExportDigests => "or sign on another machine, with `mkfit sign --export-digests`",
    };
    Some(words.into())
}

/// The tools that mkfit stands in for have few of its options.
pub fn for_stand_ins(advice: Advice) -> Option<String> {
    let words = match advice {
        Advice::AddIncludeFolder => "add its folder with dtc's -i",
        Advice::ChooseLayout => "place the data with -E, -B or -p",
        Advice::SignWithKeys => "finish it with -F -k KEYDIR",
        Advice::SignAgain => "sign it again with mkfit's `mkimage -F`, which covers every image",
        Advice::SignLater => "or give no key now, and sign later with -F",
        Advice::GiveKeyFolder => "pass that folder with -k",
        _ => return None,
    };
    Some(words.into())
}
