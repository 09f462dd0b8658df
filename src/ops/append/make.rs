//! From a kernel, a DTB and an initramfs to the bytes of one fallback file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Made, Options, Wrapper};
use crate::append::{
    arm, board, mips, stub, Board, Flat, Inside, KernelFile, Method, Parts, NO_PLACE,
};
use crate::boot::{Arch, ImageType, Os};
use crate::check::fallback::{self as check, Support, LEFT_OUT};
use crate::diagnostic::{counted, size, Error, Finding, Report, Result};
use crate::ops::timestamp;
use crate::payload::compress::{compress, Compression, Container};
use crate::payload::{Payload, CHUNK};
use crate::tree::overlay;
use crate::uimage::{self, Label};

const ATAGS: &str = "CONFIG_ARM_ATAG_DTB_COMPAT";
/// A size of 0 would end a multi-file image's table; Linux skips zeros in an initramfs.
const NO_RAMDISK: u64 = 4;
/// From this much padding on, it is worth saying how to avoid it.
const MUCH_PADDING: u64 = 8 << 20;

/// A kernel, read once for any number of boards.
pub(super) struct Kernel {
    file: KernelFile,
    pub flat: Flat,
    arch: Arch,
    checked: HashMap<Vec<&'static str>, Support>,
}

pub(super) struct Job {
    pub board: Board,
    pub initramfs: Option<Payload>,
    /// What the source gives, for the options to override.
    pub load: Option<u64>,
    pub name: Option<String>,
    pub output: PathBuf,
}

impl Kernel {
    pub fn new(
        file: KernelFile,
        arch: Option<Arch>,
        board: &Board,
        options: &Options,
    ) -> Result<Self> {
        let arch = file.arch(arch)?.or_else(|| board::processor(board.tree())).ok_or_else(|| {
            Error::usage(format!(
                "{} has no header that tells its architecture; give --arch, such as `--arch mips` for a vmlinux.bin",
                file.path.display()
            ))
        })?;
        let mut flat = file.flatten(arch)?;
        flat.remove_stub()?;
        flat.memory_size = options.kernel_memory.or(flat.memory_size);
        Ok(Self { file, flat, arch, checked: HashMap::new() })
    }

    fn is_mips(&self) -> bool {
        matches!(self.arch, Arch::Mips | Arch::Mips64)
    }

    /// Whether it can find a DTB with no help from a loader or a stub.
    fn finds_its_dtb(&self) -> bool {
        self.arch == Arch::Arm || self.is_mips()
    }

    /// Without a DTB that it may already carry, which would win over the loader's.
    fn alone(&self) -> Result<Payload> {
        let parts =
            Parts::find(&self.flat.bytes, &self.flat.path)?.filter(|_| self.finds_its_dtb());
        Ok(parts.map_or_else(|| self.flat.bytes.clone(), |parts| parts.kernel.1))
    }

    fn carry(
        &self,
        board: &mut Board,
        inside: Option<Inside>,
        wrapper: Wrapper,
    ) -> Result<(Payload, Method)> {
        match self.arch {
            Arch::Arm => Ok((arm::build(&self.flat, board, inside)?, Method::ZImage)),
            Arch::Mips | Arch::Mips64 => {
                mips::build(&self.flat, board.to_bytes()?, wrapper != Wrapper::None)
            }
            Arch::Arm64 | Arch::Riscv | Arch::Powerpc => {
                Ok((stub::build(&self.flat, self.arch, board, inside)?, Method::Stub))
            }
            arch => {
                let message = format!(
                    "Linux for {} takes no appended DTB, and mkfit has no stub for it",
                    arch.name()
                );
                let help = "if the board's U-Boot knows device trees, use --multi or `mkfit pack`";
                Err(Finding::new(&NO_PLACE, message).in_file(&self.flat.path).help(help).into())
            }
        }
    }

    fn check_options(&mut self, needs: &[&'static str], report: &mut Report) -> Result<Support> {
        if !self.checked.contains_key(needs) {
            let support = check::check_option(&self.flat.bytes, needs, &self.flat.path, report)?;
            self.checked.insert(needs.into(), support);
        }
        Ok(self.checked[needs])
    }

    /// A DTB or padding after a zImage is meant to go; anything else may be missed.
    fn check_dropped(&self, report: &mut Report) -> Result<()> {
        let Flat { bytes, path, .. } = &self.flat;
        let end = match Parts::find(bytes, path)? {
            Some(parts) => parts.initramfs.map_or(bytes.len(), |(offset, _)| offset),
            None => arm::bare(&self.flat)?.len(),
        };
        if bytes.read(end, CHUNK)?.iter().any(|&byte| byte != 0 && byte != 0xff) {
            let message = format!(
                "the last {} of {} are no part of the zImage, and are left out",
                counted((bytes.len() - end) as usize, "byte"),
                path.display()
            );
            report.add(Finding::new(&LEFT_OUT, message).in_file(path));
        }
        Ok(())
    }
}

pub(super) fn make(
    kernel: &mut Kernel,
    mut job: Job,
    options: &Options,
    report: &mut Report,
) -> Result<Made> {
    let wrapper = match options.wrapper {
        Wrapper::Multi if !kernel.finds_its_dtb() => Wrapper::MultiWithDtb,
        wrapper => wrapper,
    };
    prepare_board(&mut job.board, kernel.arch, options)?;
    // A kernel's own address is the file's only if a header tells the loader so.
    let own_address = kernel.flat.address.filter(|_| wrapper != Wrapper::None || kernel.is_mips());
    let load = options.load.or(job.load).or(own_address);
    let inside = inside(kernel, job.initramfs.as_ref(), load, options)?;
    let mut made = Made {
        output: job.output.clone(),
        file: Payload::default(),
        method: None,
        load,
        entry: None,
        needs: Vec::new(),
        notes: Vec::new(),
        ramdisk: None,
    };
    if wrapper == Wrapper::MultiWithDtb {
        made.file = kernel.alone()?;
    } else {
        let (file, method) = kernel.carry(&mut job.board, inside, wrapper)?;
        (made.file, made.method) = (file, Some(method));
        made.needs.extend(method.option());
        made.needs.extend(
            (method == Method::ZImage && job.initramfs.is_some() && inside.is_none())
                .then_some(ATAGS),
        );
        review(kernel, &job.board, &mut made, report)?;
    }
    made.entry = entry(kernel, &made, options)?;
    if let (Some(load), Some(_), Wrapper::None) = (load, inside, wrapper) {
        made.notes.push(format!(
            "load {} at {load:#x} and nowhere else, since /chosen holds the initramfs's address",
            made.output.display()
        ));
    }
    // Without a header, only a MIPS loader is in the habit of unpacking.
    let inherits = wrapper != Wrapper::None || kernel.is_mips();
    let compression = options.compression.unwrap_or(if inherits {
        kernel.file.compression()
    } else {
        Compression::None
    });
    made.file =
        report.timed("compress", |_| compress(&made.file, compression, &kernel.flat.path))?;
    if wrapper != Wrapper::None || options.ramdisk_output.is_some() {
        let label = label(kernel, &job, compression, options)?;
        add_headers(&mut made, &job, wrapper, label, options, report)?;
    }
    Ok(made)
}

fn prepare_board(board: &mut Board, arch: Arch, options: &Options) -> Result<()> {
    if overlay::is_overlay(board.tree()) {
        let path = board.tree().file();
        let message =
            format!("{} is an overlay, and a kernel needs a whole device tree", path.display());
        return Err(Finding::new(&NO_PLACE, message)
            .in_file(path)
            .help("give the board's DTB with --dtb, and this with --overlay")
            .into());
    }
    if let Some(text) = &options.command_line {
        board.set_command_line(text);
    }
    if options.memory.is_empty() {
        return Ok(());
    }
    board.set_memory(&options.memory, arch)
}

/// The initramfs and the file's address, if the one goes inside the other.
fn inside<'a>(
    kernel: &Kernel,
    initramfs: Option<&'a Payload>,
    load: Option<u64>,
    options: &Options,
) -> Result<Option<Inside<'a>>> {
    const APART: &str = "--multi, or --ramdisk-output FILE";
    let usage = |message: &str| Err(Error::usage(message));
    match (initramfs, &options.ramdisk_output, load) {
        (None, Some(_), _) => usage("--ramdisk-output needs an initramfs"),
        (None, ..) => Ok(None),
        _ if matches!(options.wrapper, Wrapper::Multi | Wrapper::MultiWithDtb) => Ok(None),
        (_, Some(_), _) if kernel.finds_its_dtb() => Ok(None),
        (_, Some(_), _) => usage("the stub gives the kernel only what the DTB says, so a separate ramdisk would be lost; leave out --ramdisk-output, or use --multi"),
        _ if kernel.is_mips() => usage(&format!("a MIPS kernel clears the memory after its DTB, so the initramfs must travel apart; give {APART}")),
        (Some(initramfs), None, Some(load)) => Ok(Some(Inside { initramfs, load })),
        (_, None, None) => usage(&format!("/chosen must hold the initramfs's address, so give --load with the address that the file is loaded at; or carry it apart, with {APART}")),
    }
}

/// Runs the rules on a file that carries its DTB, and notes what they cannot know.
fn review(kernel: &mut Kernel, board: &Board, made: &mut Made, report: &mut Report) -> Result<()> {
    check::check_self_sufficient(board.tree(), report);
    if let Some(parts) = Parts::find(&made.file, &made.output)? {
        check::check_carrier((&made.file, &made.output), &parts, board.tree(), made.load, report)?;
        let padding =
            parts.initramfs.map_or(0, |(offset, _)| offset - parts.dtb.0 - parts.dtb.1.len());
        if padding > MUCH_PADDING {
            made.notes.push(format!("{} of padding keep the initramfs clear of the unpacked kernel; a higher --load needs less", size(padding)));
        }
    }
    if kernel.arch == Arch::Arm {
        kernel.check_dropped(report)?;
    }
    if kernel.check_options(&made.needs, report)? == Support::NotShown && !made.needs.is_empty() {
        made.notes.push(format!(
            "the kernel does not show its configuration; it needs {}",
            made.needs.join(" and ")
        ));
    }
    if kernel.arch == Arch::Powerpc && kernel.flat.address.is_none() {
        made.notes.push("the kernel's file gives no address, so the stub starts it where it lies, which only a relocatable kernel survives".into());
    }
    Ok(())
}

fn entry(kernel: &Kernel, made: &Made, options: &Options) -> Result<Option<u64>> {
    if made.method != Some(Method::Stub) {
        return Ok(options
            .entry
            .or(made.load.map(|load| load.saturating_add(kernel.flat.entry_offset))));
    }
    if options.entry.is_some() && options.entry != made.load {
        return Err(Error::usage(
            "this file starts at its first byte, which is mkfit's stub; leave out --entry",
        ));
    }
    Ok(made.load)
}

/// The kernel's label, but for its addresses and type.
fn label(kernel: &Kernel, job: &Job, compression: Compression, options: &Options) -> Result<Label> {
    let old = kernel.file.wrapper;
    let name = options.name.as_ref().or(job.name.as_ref()).map(|name| name.as_bytes());
    let name = name.or(old.as_ref().map(uimage::Header::name)).unwrap_or(b"Linux");
    Ok(Label {
        magic: options.magic.or(old.map(|header| header.magic)).unwrap_or(uimage::MAGIC),
        time: timestamp::resolve(options.timestamp)?,
        load: 0,
        entry: 0,
        os: Os::Linux,
        arch: kernel.arch,
        kind: ImageType::Kernel,
        compression,
        name: name.into(),
    })
}

fn add_headers(
    made: &mut Made,
    job: &Job,
    wrapper: Wrapper,
    mut label: Label,
    options: &Options,
    report: &mut Report,
) -> Result<()> {
    if let (Some(path), Some(initramfs)) = (&options.ramdisk_output, &job.initramfs) {
        if *path == made.output {
            return Err(Error::usage("--ramdisk-output and -o name the same file"));
        }
        made.ramdisk = Some((path.clone(), ramdisk_image(initramfs, &label, path)?));
    }
    let mut parts = vec![made.file.clone()];
    match wrapper {
        Wrapper::None => return Ok(()),
        Wrapper::Uimage => {}
        Wrapper::Multi => parts.extend(job.initramfs.clone()),
        Wrapper::MultiWithDtb => {
            parts.push(job.initramfs.clone().unwrap_or_else(|| Payload::zeros(NO_RAMDISK)));
            parts.push(job.board.to_bytes()?.into());
        }
    }
    label.kind = if wrapper == Wrapper::Uimage { ImageType::Kernel } else { ImageType::Multi };
    (label.load, label.entry) = (header_address(made.load)?, header_address(made.entry)?);
    made.file = uimage::write(&label, &parts, &made.output)?;
    uimage::Image::read(&made.file, &made.output)?
        .map_or(Ok(()), |image| check::check_uimage(&image, report))
}

/// U-Boot never unpacks a ramdisk; by custom the header still names its compression.
fn ramdisk_image(initramfs: &Payload, kernel: &Label, path: &Path) -> Result<Payload> {
    let container = Container::sniff(&initramfs.read(0, Container::HEAD)?);
    let compression = container.and_then(Container::compression).unwrap_or(Compression::None);
    let label = Label { kind: ImageType::Ramdisk, compression, ..kernel.clone() };
    uimage::write(&label, std::slice::from_ref(initramfs), path)
}

fn header_address(address: Option<u64>) -> Result<u32> {
    let address = address.ok_or_else(|| {
        Error::usage("a uImage's header needs the address to load it at, and the kernel does not give one; give --load")
    })?;
    address.try_into().map_err(|_| {
        Error::usage(format!("{address:#x} does not fit the 32 bits of a uImage's header"))
    })
}
