//! What loaders and Linux print when a boot fails, and the rules that find each cause.

use crate::diagnostic::Rule::{self, *};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// It sums up a failure, and adds nothing to a plain message just before it.
    Summary,
    /// It is normal, unless the console falls silent after it or the board starts again.
    LastWords,
}

pub struct Message {
    /// Each is matched anywhere in a line, in any letter case; `*` stands for any text.
    pub texts: &'static [&'static str],
    pub kind: Kind,
    /// The likeliest first.
    pub rules: &'static [Rule],
    /// A common cause that lies outside the image, where no rule can see it.
    pub outside: Option<&'static str>,
}

impl Message {
    const fn or(self, cause: &'static str) -> Self {
        Self { outside: Some(cause), ..self }
    }
}

const fn plain(texts: &'static [&'static str], rules: &'static [Rule]) -> Message {
    Message { texts, kind: Kind::Plain, rules, outside: None }
}

const fn summary(texts: &'static [&'static str], rules: &'static [Rule]) -> Message {
    Message { texts, kind: Kind::Summary, rules, outside: None }
}

const fn last_words(texts: &'static [&'static str], rules: &'static [Rule]) -> Message {
    Message { texts, kind: Kind::LastWords, rules, outside: None }
}

const OTHER_COPY: &str = "the board's copy is damaged, or was not read whole, as when the image has outgrown the size in the boot command";

#[rustfmt::skip]
const SIGNATURE: &[Rule] = &[
    BadSignature, ConfigurationNotSigned, ImageNotCovered, PartlySigned, SignImagesIncomplete,
    SignatureLimits, SignatureBroken, BoardWouldRefuse, MissingKey, UnusableKey, KeyConflict,
    UbootLacks, BareboxLacks,
];
#[rustfmt::skip]
const CRASH: &[Rule] = &[
    EntryOutside, OutsideMemory, LoadOverlap, OverwritesLoader, OverwritesFit, InReservedMemory,
    TruncatedKernel, WrongCompression, WrongFormat, WrongArchitecture, MisalignedLoad,
    UnalignedNoload, CompressedNoload, WrongLinkAddress, PlaceholderPayload, BadDtb,
    MissingDtb, WrongOs,
];
#[rustfmt::skip]
const SILENT_KERNEL: &[Rule] = &[
    LoadOverlap, EntryOutside, MisalignedLoad, MisalignedDtb, UnalignedNoload, MissingDtb,
    WrongArchitecture, WrongCompression, WrongFormat, TruncatedKernel, OutsideMemory,
    InReservedMemory, SameCompatible, AppendedDtbOff, AppendedDtbMisplaced, FallbackAddress,
    FallbackWithoutConsole, FallbackWithoutMemory,
];
#[rustfmt::skip]
const SILENT_SPL: &[Rule] = &[
    WrongLinkAddress, LoadOverlap, UbootLacks, WrongFormat, WrongCompression, EntryOutside,
    OutsideMemory, OverwritesLoader, MissingProperty, MissingDtb, WrongOs, HashMismatch,
];
#[rustfmt::skip]
const NO_DTB: &[Rule] = &[
    BadDtb, LoadOverlap, MissingDtb, MissingImage, OverlayFails, MisalignedDtb, OverwritesFit,
    CompressedOverlay, HeapTooSmall, UbootLacks,
];

/// The first that fits a line counts.
#[rustfmt::skip]
pub static MESSAGES: &[Message] = &[
    // U-Boot finds the image and its configuration.
    plain(&["Wrong Image Format for ", "Wrong Image Type for ", "unknown image format"],
        &[Malformed, WrongImageType, UimageMislabelled, UbootLacks])
        .or("the image was not loaded to the address that the boot command names"),
    plain(&["Bad FIT * format!"],
        &[Malformed, UnitAddress, MissingNode, MissingProperty, MisalignedLoad, LoadOverlap, OverwritesFit])
        .or(OTHER_COPY),
    plain(&["Bad Header Checksum", "Bad header crc", "Bad Data CRC", "Image data CRC check failed"],
        &[UimageCrc, Malformed])
        .or(OTHER_COPY),
    plain(&["Could not find configuration node", "FIT: configuration '*' not found"],
        &[DanglingDefault, MissingDefault, MissingCompatible, MissingNode])
        .or("the boot command names a configuration that the image lacks; or U-Boot chooses by `compatible`, and none matches the board"),
    plain(&["Could not find subimage node", "cannot find image node", "FIT: No image named"],
        &[MissingImage, NothingToBoot, MisspeltName]),
    plain(&["Could not find * subimage data", "Invalid external data", "Cannot get image data", "Can't get image data/size"],
        &[MissingProperty, Malformed, ImageTooLarge]),

    // Hashes and signatures.
    plain(&["Bad hash value", ": hash BAD"], &[HashMismatch, LoadOverlap, OverwritesFit, Malformed])
        .or(OTHER_COPY),
    plain(&["Unsupported hash algorithm", "Unknown signature algorithm", "FIT: *unsupported algo", "FIT: unknown algo"],
        &[UnknownAlgorithm, UbootLacks, BareboxLacks]),
    plain(&["Failed to verify *required signature", "image signature BAD", "FIT: * does not have a signature"],
        SIGNATURE),
    summary(&["Bad Data Hash"], &[HashMismatch, BadSignature, MissingProperty, UnknownAlgorithm, UbootLacks]),

    // Labels.
    plain(&["Unsupported Architecture"], &[WrongArchitecture, UnknownValue, MissingProperty, UimageMislabelled]),
    plain(&["No * Kernel Image*Image", "No * RAMDisk Image", "No * Flat Device Tree Image", "No * Firmware Image", "No * Image Image"],
        &[WrongImageType, WrongOs, UnknownValue, MissingProperty, WrongArchitecture]),
    plain(&["ERROR: booting os '*' (*) is not supported", "Unsupported OS type"], &[WrongOs, UnknownValue, UbootLacks]),
    plain(&["Unsupported * address size"], &[WrongValueType, AddressTooWide]),
    plain(&["Can't get image *!", "Can't get * subimage load address", "Can't get entry point property", "Could not find kernel entry point"],
        &[MissingProperty, MisspeltName, UnknownValue, WrongValueType]),
    plain(&["'compression' nodes for ramdisks are deprecated"], &[CompressedRamdisk]),

    // Unpacking and copying.
    plain(&["Image too large: increase", "Image too large for the per-image"],
        &[KernelTooLarge, CompressedNoload, WrongCompression, BadCompressedData]),
    plain(&["Unimplemented compression type", "FIT: image has compression = *not compiled in"],
        &[UbootLacks, UnknownValue, BareboxLacks]),
    plain(&["Bad gzipped data"], &[WrongCompression, BadCompressedData, LoadOverlap, OverwritesFit]),
    plain(&["uncompress error", "Error: inflate() returned", "Error decompressing ", "Uncompressing error", "data couldn't be decompressed"],
        &[BadCompressedData, WrongCompression, KernelTooLarge, LoadOverlap, OverwritesFit, CompressedNoload, UbootLacks, BareboxLacks]),
    plain(&["Error: * overwritten", "multi component image overwritten"], &[OverwritesFit]),
    plain(&["image overlaps OS image"], &[LoadOverlap, OverwritesFit]),
    plain(&["Unable to allocate memory * for loading OS"], &[OverwritesLoader, OutsideMemory, InReservedMemory, LoadOverlap]),
    plain(&["ramdisk - allocation error", "in-place initrd alloc failed", "device tree - allocation error", "Failed to reserve memory for *fdt"],
        &[OutsideMemory, OverwritesLoader, InReservedMemory, LoadOverlap]),
    plain(&["Bad Linux * Image magic", "zimage: Bad magic"],
        &[WrongFormat, WrongCompression, WrongArchitecture, CompressedNoload, LoadOverlap, PlaceholderPayload]),

    // The device tree and its overlays.
    plain(&["Overlayed FDT requires relocation"], &[OverlayWithoutLoad]),
    plain(&["config with overlays but CONFIG_OF_LIBFDT_OVERLAY"], &[UbootLacks]),
    plain(&["base fdt does*not have a /__symbols__ node"], &[OverlayFails, BaseWithoutSymbols]),
    plain(&["failed on fdt_overlay_apply()", "failed to apply DT overlay"],
        &[OverlayFails, OverlayTarget, OverlayMalformed, CompressedOverlay, LoadOverlap]),
    plain(&["failed on fdt_open_into", "failed to expand FDT for DTO", "Required FDT copy for applying DTOs failed"],
        &[CompressedOverlay, BadDtb, MisalignedDtb, LoadOverlap, HeapTooSmall]),
    plain(&["Subimage data is not a FDT"], &[BadDtb, WrongCompression, MisalignedDtb, PlaceholderPayload, LoadOverlap]),
    plain(&["is not a fdt"], &[LoadOverlap, BadDtb, MisalignedDtb, WrongCompression, OverwritesFit]),
    plain(&["FDT and ATAGS support not compiled in", "Device tree not found or missing FDT support"], NO_DTB),
    summary(&["Could not find a valid device tree"], NO_DTB),
    summary(&["Ramdisk image is corrupt or invalid", "Loadable(s) is corrupt or invalid"],
        &[HashMismatch, MissingImage, MissingProperty, WrongImageType, WrongOs, WrongValueType, OverwritesFit]),
    summary(&["can't get kernel image"], &[Malformed, MissingImage, NothingToBoot, WrongImageType, HashMismatch]),

    // SPL and barebox.
    plain(&["Missing FDT description"], &[MissingProperty]),
    plain(&["No load address and no buffer", "can't load image loadables"], &[MissingProperty, HashMismatch, MissingImage]),
    plain(&["No device tree specified in SPL image", "No valid device tree binary found"],
        &[WrongOs, MissingDtb, BadDtb, LoadOverlap]),
    summary(&["failed to boot from all boot devices"],
        &[Malformed, MissingProperty, MissingImage, DanglingDefault, MissingDefault, NothingToBoot, HashMismatch, BadCompressedData, WrongCompression, UbootLacks]),
    plain(&["FIT: data not found"], &[BareboxLacks]),

    // Linux.
    plain(&["Kernel image misaligned at boot"], &[MisalignedLoad, UnalignedNoload]),
    plain(&["unrecognized/unsupported machine ID"], &[AppendedDtbOff, AppendedDtbMisplaced, MissingDtb]),
    plain(&["Initramfs unpacking failed", "rootfs image is not initramfs"],
        &[UnreadableInitramfs, InitramfsOverwritten, LoadOverlap]),
    plain(&["Failed to execute /init", "No working init found"], &[InitCannotRun, InitramfsWithoutInit]),
    plain(&["VFS: Unable to mount root fs"], &[InitramfsWithoutInit, UnreadableInitramfs, MisspeltName, FallbackLeavesOut])
        .or("`root=` names no device, or the kernel lacks the driver for it or for its file system"),

    // Crashes, and silence.
    plain(&["Synchronous Abort\" handler", "Unhandled exception: ", "reloc pc : [<"], CRASH),
    last_words(&["Starting kernel ...", "Uncompressing Linux..."], SILENT_KERNEL)
        .or("the kernel runs but prints elsewhere, as with a wrong `console=` or another board's DTB; `earlycon` shows that"),
    last_words(&["Trying to boot from "], SILENT_SPL),
];
