//! What the user could ask for differently.

use super::Rule;

/// A remedy that lies in the request, not in the files. Each front end has its own options, so each
/// puts this into its own words, or leaves it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    /// The rule was turned off, but work cannot go on past this finding.
    DoNotAllow(Rule),
    AddIncludeFolder,
    CompileAsUboot,
    AddCoreSchemas,
    RecordBaseline,
    /// Several sources need a folder for their outputs.
    OutputFolder,
    NameOutput,
    ExtractDamaged,
    ScanDump,

    GiveArch,
    GiveLoad,
    GiveProgramAddress,
    NameBoard,
    RaiseLoad,
    LeaveOutEntry,
    GiveDtbLoad,
    /// The board's DTB is one input, and its overlays are another.
    GiveBoardDtb,
    MergeOverlays,
    ChooseLayout,
    GiveMemory,
    GiveConsole,
    GiveKernelMemory,
    ChooseConfiguration,
    /// A folder as the output takes one file for each configuration.
    BuildEachConfiguration,
    UseUimage,
    KeepHeader,
    UseMulti,
    /// The initramfs can travel as a file or a part of its own.
    CarryRamdiskApart,
    LeaveOutRamdiskOutput,

    StateBootmLen,
    StateImageAddress,
    StateImageAddressFirst,
    StateRam,
    StateSram,
    NameSpl,
    StateLoader,
    UnpackAll,
    SignWithKeys,
    SignAgain,
    SignLater,
    /// Both nodes are there from the start, so that the second signer adds none.
    NameBothSignatures,
    GiveKey,
    GiveKeyFolder,
    /// One key was given, and the signatures ask for several.
    GatherKeysInFolder,
    GiveCertificate,
    /// A lone key's name fits none of the hints.
    NameKey,
    ChooseKey,
    GiveAlgorithm,
    ExportDigests,
    RequireAnyKey,
    ReplacePayload,
    ExtractPayload,
}
