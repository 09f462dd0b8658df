//! The table of all rules. It drives `--allow`, `explain` and `docs/rules.md`.
//!
//! A row gives a rule's id, its name and its standing. Its explanation and its example are on its
//! page, `rules/NAME.md`. Names with underscores are dtc's.

/// How a rule's findings count, unless the user says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Work cannot go on past it, so it cannot be allowed.
    Fatal,
    /// A finding is only a warning where its evidence is weaker.
    Error,
    /// A finding is an error where the board's facts leave no doubt.
    Warning,
    /// A warning that is off until it is asked for.
    Optional,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Files,
    Sources,
    Overlays,
    Fit,
    Boot,
    Signatures,
    Fallback,
    DeviceTrees,
    Wiring,
    Bindings,
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Self::Files => "Files and options",
            Self::Sources => "Sources",
            Self::Overlays => "Overlays",
            Self::Fit => "FIT structure",
            Self::Boot => "Booting, in any image format",
            Self::Signatures => "Signatures",
            Self::Fallback => "Legacy images and appended DTBs",
            Self::DeviceTrees => "Device trees",
            Self::Wiring => "Wiring, for `check` alone",
            Self::Bindings => "Bindings",
        }
    }
}

struct Row {
    name: &'static str,
    topic: Topic,
    standing: Standing,
    page: &'static str,
}

macro_rules! rules {
    ($($topic:ident { $($id:ident: $name:literal, $standing:ident;)* })*) => {
        /// One kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($($id,)*)*
        }

        impl Rule {
            /// In the table's order, which keeps each topic together.
            pub const ALL: &'static [Self] = &[$($(Self::$id,)*)*];
        }

        static ROWS: &[Row] = &[$($(Row {
            name: $name,
            topic: Topic::$topic,
            standing: Standing::$standing,
            page: include_str!(concat!("../../rules/", $name, ".md")),
        },)*)*];
    };
}

impl Rule {
    /// dtc's names have underscores and ours have hyphens; either spelling finds both.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.replace('_', "-");
        Self::ALL.iter().copied().find(|rule| rule.name().replace('_', "-") == name)
    }

    pub fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    pub fn topic(self) -> Topic {
        ROWS[self as usize].topic
    }

    pub fn standing(self) -> Standing {
        ROWS[self as usize].standing
    }

    pub fn is_fatal(self) -> bool {
        self.standing() == Standing::Fatal
    }

    /// What it finds, why that is bad, and the fix.
    pub fn explanation(self) -> &'static str {
        ROWS[self as usize].page.lines().next().unwrap_or_default()
    }

    /// What the board would have printed, if anything.
    pub fn console(self) -> Option<&'static str> {
        self.page_after("\nThe board would have printed:\n\n    ")?.lines().next()
    }

    /// Commands that show the rule, with their output.
    pub fn example(self) -> &'static str {
        let example = self.page_after("\nExample:\n\n```console\n").unwrap_or_default();
        example.trim_end_matches(['`', '\n'])
    }

    fn page_after(self, heading: &str) -> Option<&'static str> {
        Some(ROWS[self as usize].page.split_once(heading)?.1)
    }
}

rules! {
    Files {
        Io: "io", Fatal;
        Usage: "usage", Fatal;
        Limit: "limit", Fatal;
        Unsupported: "unsupported", Fatal;
        Malformed: "malformed", Fatal;
        BadSetting: "bad-setting", Fatal;
        UnknownPlace: "unknown-place", Fatal;
    }
    Sources {
        Syntax: "syntax", Fatal;
        Preprocessor: "preprocessor", Fatal;
        MissingFile: "missing-file", Fatal;
        UnknownNode: "unknown-node", Fatal;
        Unprintable: "unprintable", Fatal;
        WarningDirective: "warning-directive", Warning;
        MacroRedefined: "macro-redefined", Warning;
        ValueTruncated: "value-truncated", Warning;
        DecimalAddress: "decimal-address", Warning;
        OctalAddress: "octal-address", Warning;
        IncbinRange: "incbin-range", Warning;
        DuplicateNodeNames: "duplicate_node_names", Error;
        DuplicatePropertyNames: "duplicate_property_names", Error;
        DuplicateLabel: "duplicate_label", Error;
        ExplicitPhandles: "explicit_phandles", Error;
        PhandleReferences: "phandle_references", Error;
        PathReferences: "path_references", Error;
        NameProperties: "name_properties", Error;
        NameIsString: "name_is_string", Error;
        NodeNameChars: "node_name_chars", Error;
        NodeNameFormat: "node_name_format", Error;
        PropertyNameChars: "property_name_chars", Error;
    }
    Overlays {
        BaseWithoutSymbols: "base-without-symbols", Error;
        OverlayTarget: "overlay-target", Error;
        OverlayMalformed: "overlay-malformed", Error;
        NotAnOverlay: "not-an-overlay", Warning;
    }
    Fit {
        AmbiguousImage: "ambiguous-image", Fatal;
        HashMismatch: "hash-mismatch", Fatal;
        UnsupportedNode: "unsupported-node", Fatal;
        MisspeltName: "misspelt-name", Warning;
        MissingProperty: "missing-property", Error;
        MissingDescription: "missing-description", Optional;
        WrongValueType: "wrong-value-type", Error;
        MisplacedNode: "misplaced-node", Error;
        UnknownValue: "unknown-value", Error;
        UnitAddress: "unit-address", Warning;
        MissingNode: "missing-node", Error;
        MissingDefault: "missing-default", Warning;
        DanglingDefault: "dangling-default", Error;
        MissingImage: "missing-image", Error;
        WrongImageType: "wrong-image-type", Error;
        WrongOs: "wrong-os", Error;
        NothingToBoot: "nothing-to-boot", Error;
        UnusedImage: "unused-image", Warning;
        CompressedRamdisk: "compressed-ramdisk", Warning;
        AddressCells: "address-cells", Warning;
        SameCompatible: "same-compatible", Warning;
        MissingCompatible: "missing-compatible", Warning;
        UnknownAlgorithm: "unknown-algorithm", Error;
        MissingHash: "missing-hash", Warning;
        WeakHash: "weak-hash", Warning;
        BadVerity: "bad-verity", Error;
        SignImagesIncomplete: "sign-images-incomplete", Warning;
        PartlySigned: "partly-signed", Warning;
        SignatureLimits: "signature-limits", Error;
    }
    Boot {
        PlaceholderPayload: "placeholder-payload", Error;
        WrongCompression: "wrong-compression", Error;
        BadCompressedData: "bad-compressed-data", Error;
        WrongFormat: "wrong-format", Error;
        NeedsPostProcessing: "needs-post-processing", Error;
        TruncatedKernel: "truncated-kernel", Error;
        WrongArchitecture: "wrong-architecture", Error;
        BadDtb: "bad-dtb", Error;
        BadScript: "bad-script", Warning;
        UnreadableInitramfs: "unreadable-initramfs", Error;
        InitramfsWithoutInit: "initramfs-without-init", Warning;
        InitCannotRun: "init-cannot-run", Warning;
        NoAddress: "no-address", Fatal;
        AddressTooWide: "address-too-wide", Error;
        EntryOutside: "entry-outside", Error;
        MisalignedLoad: "misaligned-load", Warning;
        KernelTooLarge: "kernel-too-large", Warning;
        CompressedNoload: "compressed-noload", Warning;
        UnalignedNoload: "unaligned-noload", Warning;
        LoadOverlap: "load-overlap", Error;
        OverwritesFit: "overwrites-fit", Error;
        OutsideMemory: "outside-memory", Warning;
        InReservedMemory: "in-reserved-memory", Warning;
        OverwritesLoader: "overwrites-loader", Warning;
        PlaceholderAddress: "placeholder-address", Warning;
        WrongLinkAddress: "wrong-link-address", Error;
        MisalignedDtb: "misaligned-dtb", Warning;
        MissingDtb: "missing-dtb", Warning;
        HeapTooSmall: "heap-too-small", Error;
        OverlayFails: "overlay-fails", Error;
        OverlayWithoutLoad: "overlay-without-load", Error;
        CompressedOverlay: "compressed-overlay", Warning;
        UbootLacks: "uboot-lacks", Error;
        UnreadableOption: "unreadable-option", Warning;
        BareboxLacks: "barebox-lacks", Error;
        ImageTooLarge: "image-too-large", Error;
    }
    Signatures {
        MissingKey: "missing-key", Fatal;
        UnusableKey: "unusable-key", Fatal;
        KeyConflict: "key-conflict", Error;
        IdleSignature: "idle-signature", Warning;
        SignatureBroken: "signature-broken", Error;
        BadSignature: "bad-signature", Fatal;
        ImageNotCovered: "image-not-covered", Fatal;
        ConfigurationNotSigned: "configuration-not-signed", Warning;
        KeyNotRequired: "key-not-required", Warning;
        BoardWouldRefuse: "board-would-refuse", Warning;
        UnusedKey: "unused-key", Warning;
    }
    Fallback {
        UimageCrc: "uimage-crc", Error;
        NothingVerified: "nothing-verified", Warning;
        NoPlaceForDtb: "no-place-for-dtb", Fatal;
        AppendedDtbWins: "appended-dtb-wins", Warning;
        AppendedDtbOff: "appended-dtb-off", Error;
        AppendedDtbMisplaced: "appended-dtb-misplaced", Error;
        FallbackWithoutMemory: "fallback-without-memory", Warning;
        FallbackWithoutConsole: "fallback-without-console", Warning;
        FallbackAddress: "fallback-address", Error;
        InitramfsOverwritten: "initramfs-overwritten", Error;
        FallbackLeavesOut: "fallback-leaves-out", Warning;
        UimageMislabelled: "uimage-mislabelled", Error;
    }
    DeviceTrees {
        AddressCellsIsCell: "address_cells_is_cell", Warning;
        SizeCellsIsCell: "size_cells_is_cell", Warning;
        DeviceTypeIsString: "device_type_is_string", Warning;
        ModelIsString: "model_is_string", Warning;
        StatusIsString: "status_is_string", Warning;
        LabelIsString: "label_is_string", Warning;
        CompatibleIsStringList: "compatible_is_string_list", Warning;
        NamesIsStringList: "names_is_string_list", Warning;
        NodeNameCharsStrict: "node_name_chars_strict", Optional;
        PropertyNameCharsStrict: "property_name_chars_strict", Optional;
        NodeNameNotEmpty: "node_name_not_empty", Optional;
        NodeNameVsPropertyName: "node_name_vs_property_name", Warning;
        AliasPaths: "alias_paths", Optional;
        ChosenNodeIsRoot: "chosen_node_is_root", Warning;
        ChosenNodeBootargs: "chosen_node_bootargs", Warning;
        ChosenNodeStdoutPath: "chosen_node_stdout_path", Warning;
        ObsoleteChosenInterruptController: "obsolete_chosen_interrupt_controller", Warning;
        AlwaysFail: "always_fail", Optional;
        OmitUnusedNodes: "omit_unused_nodes", Warning;
        AddrSizeCells: "addr_size_cells", Warning;
        RegFormat: "reg_format", Warning;
        RangesFormat: "ranges_format", Warning;
        DmaRangesFormat: "dma_ranges_format", Warning;
        UnitAddressVsReg: "unit_address_vs_reg", Optional;
        UnitAddressFormat: "unit_address_format", Warning;
        AvoidDefaultAddrSize: "avoid_default_addr_size", Warning;
        AvoidUnnecessaryAddrSize: "avoid_unnecessary_addr_size", Optional;
        UniqueUnitAddress: "unique_unit_address", Optional;
        UniqueUnitAddressIfEnabled: "unique_unit_address_if_enabled", Optional;
        PciBridge: "pci_bridge", Warning;
        PciDeviceReg: "pci_device_reg", Warning;
        PciDeviceBusNum: "pci_device_bus_num", Warning;
        SimpleBusBridge: "simple_bus_bridge", Warning;
        SimpleBusReg: "simple_bus_reg", Optional;
        I2cBusBridge: "i2c_bus_bridge", Warning;
        I2cBusReg: "i2c_bus_reg", Warning;
        SpiBusBridge: "spi_bus_bridge", Warning;
        SpiBusReg: "spi_bus_reg", Warning;
        InterruptsProperty: "interrupts_property", Warning;
        InterruptProvider: "interrupt_provider", Warning;
        InterruptMap: "interrupt_map", Warning;
        GraphNodes: "graph_nodes", Warning;
        GraphPort: "graph_port", Warning;
        GraphEndpoint: "graph_endpoint", Warning;
        GraphChildAddress: "graph_child_address", Optional;
        ClocksProperty: "clocks_property", Warning;
        ClocksIsCell: "clocks_is_cell", Warning;
        CoolingDeviceProperty: "cooling_device_property", Warning;
        CoolingDeviceIsCell: "cooling_device_is_cell", Warning;
        DmasProperty: "dmas_property", Warning;
        DmasIsCell: "dmas_is_cell", Warning;
        HwlocksProperty: "hwlocks_property", Warning;
        HwlocksIsCell: "hwlocks_is_cell", Warning;
        InterruptsExtendedProperty: "interrupts_extended_property", Warning;
        InterruptsExtendedIsCell: "interrupts_extended_is_cell", Warning;
        IoChannelsProperty: "io_channels_property", Warning;
        IoChannelsIsCell: "io_channels_is_cell", Warning;
        IommusProperty: "iommus_property", Warning;
        IommusIsCell: "iommus_is_cell", Warning;
        MboxesProperty: "mboxes_property", Warning;
        MboxesIsCell: "mboxes_is_cell", Warning;
        MsiParentProperty: "msi_parent_property", Warning;
        MsiParentIsCell: "msi_parent_is_cell", Warning;
        MuxControlsProperty: "mux_controls_property", Warning;
        MuxControlsIsCell: "mux_controls_is_cell", Warning;
        PhysProperty: "phys_property", Warning;
        PhysIsCell: "phys_is_cell", Warning;
        PowerDomainsProperty: "power_domains_property", Warning;
        PowerDomainsIsCell: "power_domains_is_cell", Warning;
        PwmsProperty: "pwms_property", Warning;
        PwmsIsCell: "pwms_is_cell", Warning;
        ResetsProperty: "resets_property", Warning;
        ResetsIsCell: "resets_is_cell", Warning;
        SoundDaiProperty: "sound_dai_property", Warning;
        SoundDaiIsCell: "sound_dai_is_cell", Warning;
        ThermalSensorsProperty: "thermal_sensors_property", Warning;
        ThermalSensorsIsCell: "thermal_sensors_is_cell", Warning;
        GpiosProperty: "gpios_property", Warning;
        DeprecatedGpioProperty: "deprecated_gpio_property", Optional;
    }
    Wiring {
        PinConflict: "pin-conflict", Warning;
        MissingPinState: "missing-pin-state", Warning;
        GpioConflict: "gpio-conflict", Warning;
        GpioOutOfRange: "gpio-out-of-range", Warning;
        DisabledProvider: "disabled-provider", Warning;
        BusAddressConflict: "bus-address-conflict", Warning;
        RegisterOverlap: "register-overlap", Warning;
        ReservedOverlap: "reserved-overlap", Warning;
        ReservedOutsideRam: "reserved-outside-ram", Warning;
        PartitionOverlap: "partition-overlap", Warning;
        PartitionOutsideFlash: "partition-outside-flash", Warning;
        DeadConsole: "dead-console", Warning;
    }
    Bindings {
        BindingMissingProperty: "binding-missing-property", Warning;
        BindingUnknownProperty: "binding-unknown-property", Warning;
        BindingValue: "binding-value", Warning;
        UndocumentedCompatible: "undocumented-compatible", Warning;
        BrokenBinding: "broken-binding", Warning;
        BindingsSkipped: "bindings-skipped", Warning;
    }
}
