//! From a kernel, a DTB and an initramfs to the bytes of one fallback file.

use std::path::PathBuf;

use super::format::InnerInitramfs;
use super::read::{find, Carrier, Fallback, SharedConfig};
use super::request::{Additions, Options, Wrapper};
use super::{arm, mips, stub, wrap};
use crate::boot::Method;
use crate::content::kernel::{Flat, KernelFile};
use crate::content::{processor, Arch, BoardDtb, ImageType, Os};
use crate::diagnostic::{counted, size, Advice, Error, Finding, Report, Result, Rule};
use crate::payload::compress::{compress, Compression};
use crate::payload::{Payload, CHUNK};
use crate::tree::overlay;
use crate::uimage::{self, Header, Label};

/// From this much padding on, it is worth saying how to avoid it.
const MUCH_PADDING: u64 = 8 << 20;

/// A kernel, read once for any number of boards.
pub struct Appender<'a> {
    pub flat: Flat,
    pub os: Os,
    arch: Arch,
    /// What the kernel's file had.
    compression: Compression,
    old_header: Option<Header>,
    config: SharedConfig,
    options: &'a Options,
}

/// One fallback file, which is yet to be checked and committed.
pub struct Written {
    pub bytes: Payload,
    /// The same, as a reader finds it.
    pub fallback: Fallback,
    /// `None` where the loader passes the DTB.
    pub method: Option<Method>,
    pub load: Option<u64>,
    pub entry: Option<u64>,
    /// The kernel options that it depends on.
    pub needs: Vec<&'static str>,
    /// The legacy image of a ramdisk that travels apart.
    pub ramdisk: Option<(PathBuf, Payload)>,
}

impl<'a> Appender<'a> {
    /// `board` tells the architecture of a kernel that has no header.
    pub fn new(
        (file, old_header): (KernelFile, Option<Header>),
        arch: Option<Arch>,
        board: &BoardDtb,
        options: &'a Options,
    ) -> Result<Self> {
        let Some(arch) = file.arch(arch)?.or_else(|| processor(board.tree())) else {
            let problem =
                format!("{} has no header that tells its architecture", file.path.display());
            return Err(Error::unmet(problem, &[Advice::GiveArch]));
        };
        let mut flat = file.flatten(arch)?;
        stub::remove(&mut flat)?;
        flat.memory_size = options.kernel_memory.or(flat.memory_size);
        let (compression, config) = (file.compression(), SharedConfig::default());
        Ok(Self { flat, os: Os::Linux, arch, compression, old_header, config, options })
    }

    pub fn write(&self, additions: &mut Additions, report: &mut Report) -> Result<Written> {
        self.prepare_board(&mut additions.board)?;
        let own_address = if self.loader_reads_labels() { self.flat.address } else { None };
        let load = self.options.load.or(additions.load).or(own_address);
        let inner = self.inner_initramfs(additions.initramfs.as_ref(), load)?;
        let (kernel, method) = self.join(&mut additions.board, inner)?;
        let entry = self.entry(method, load)?;
        let has_loaders_ramdisk = additions.initramfs.is_some() && inner.is_none();
        let needs = method.map_or(Vec::new(), |method| method.options(has_loaders_ramdisk));
        let path = additions.output.clone();
        let parts = if method.is_some() { find(&kernel, &path)? } else { None };
        let carrier =
            parts.map(|parts| Carrier { file: kernel.clone(), parts, config: self.config.clone() });
        if let Some(carrier) = &carrier {
            self.remark_on(carrier, &needs, report)?;
        }
        if let (Some(load), Some(_), Wrapper::None) = (load, inner, self.wrapper()) {
            let path = path.display();
            report.note(format!("load {path} at {load:#x} and nowhere else, since /chosen holds the initramfs's address"), &[]);
        }

        let label = self.label(additions);
        let ramdisk = match (&self.options.ramdisk_output, &additions.initramfs) {
            (Some(path), Some(initramfs)) => {
                Some((path.clone(), wrap::ramdisk(initramfs, &label, path)?))
            }
            _ => None,
        };
        let kernel =
            report.timed("compress", |_| compress(&kernel, label.compression, &self.flat.path))?;
        let bytes = wrap::kernel(kernel, additions, self.wrapper(), label, [load, entry])?;
        let uimage = if self.wrapper() == Wrapper::None {
            None
        } else {
            uimage::Image::read(&bytes, &path)?
        };
        let fallback = Fallback { path, size: bytes.len(), uimage, carrier };
        Ok(Written { bytes, fallback, method, load, entry, needs, ramdisk })
    }

    fn is_mips(&self) -> bool {
        matches!(self.arch, Arch::Mips | Arch::Mips64)
    }

    /// Whether it can find a DTB with no help from a loader or a stub.
    fn finds_its_dtb(&self) -> bool {
        self.arch == Arch::Arm || self.is_mips()
    }

    fn wrapper(&self) -> Wrapper {
        match self.options.wrapper {
            Wrapper::Multi if !self.finds_its_dtb() => Wrapper::MultiWithDtb,
            wrapper => wrapper,
        }
    }

    /// Without a header, only a MIPS loader is in the habit of unpacking, and of knowing the address.
    fn loader_reads_labels(&self) -> bool {
        self.wrapper() != Wrapper::None || self.is_mips()
    }

    fn prepare_board(&self, board: &mut BoardDtb) -> Result<()> {
        if overlay::is_overlay(board.tree()) {
            let path = board.tree().file();
            let message =
                format!("{} is an overlay, and a kernel needs a whole device tree", path.display());
            return Err(Finding::new(Rule::OverlayFails, message)
                .in_file(path)
                .advise(Advice::GiveBoardDtb)
                .into());
        }
        if let Some(text) = &self.options.command_line {
            board.set_command_line(text);
        }
        if !self.options.memory.is_empty() {
            board.set_memory(&self.options.memory, self.arch)?;
        }
        Ok(())
    }

    /// The initramfs, if it goes inside the kernel's file.
    fn inner_initramfs<'b>(
        &self,
        initramfs: Option<&'b Payload>,
        load: Option<u64>,
    ) -> Result<Option<InnerInitramfs<'b>>> {
        use Advice::{CarryRamdiskApart, GiveLoad, LeaveOutRamdiskOutput, UseMulti};
        let goes_apart = self.options.ramdisk_output.is_some();
        let (problem, ways_out): (_, &[_]) = match (initramfs, load) {
            (None, _) if goes_apart => ("there is no initramfs to write apart", &[LeaveOutRamdiskOutput]),
            (None, _) => return Ok(None),
            _ if matches!(self.wrapper(), Wrapper::Multi | Wrapper::MultiWithDtb) => return Ok(None),
            _ if goes_apart && self.finds_its_dtb() => return Ok(None),
            _ if goes_apart => (
                "the stub gives the kernel only what the DTB says, so a separate ramdisk would be lost",
                &[LeaveOutRamdiskOutput, UseMulti],
            ),
            _ if self.is_mips() => ("a MIPS kernel clears the memory after its DTB, where the initramfs would lie", &[CarryRamdiskApart]),
            (Some(bytes), Some(file_address)) => return Ok(Some(InnerInitramfs { bytes, file_address })),
            (_, None) => (
                "/chosen must hold the initramfs's address, and the file's own is not known",
                &[GiveLoad, CarryRamdiskApart],
            ),
        };
        Err(Error::unmet(problem, ways_out))
    }

    /// The kernel with what it is to carry, and the way that it carries it.
    fn join(
        &self,
        board: &mut BoardDtb,
        inner: Option<InnerInitramfs>,
    ) -> Result<(Payload, Option<Method>)> {
        let flat = &self.flat;
        let (file, method) = match self.arch {
            _ if self.wrapper() == Wrapper::MultiWithDtb => return Ok((self.alone()?, None)),
            Arch::Arm => (arm::build(flat, board, inner)?, Method::ZImage),
            Arch::Mips | Arch::Mips64 => {
                mips::build(flat, board.to_bytes()?, self.wrapper() != Wrapper::None)?
            }
            Arch::Arm64 | Arch::Riscv | Arch::Powerpc => {
                (stub::build(flat, self.arch, board, inner)?, Method::Stub)
            }
            arch => {
                let message = format!(
                    "Linux for {} takes no appended DTB, and mkfit has no stub for it",
                    arch.name()
                );
                return Err(Finding::new(Rule::NoPlaceForDtb, message)
                    .in_file(&flat.path)
                    .advise(Advice::UseMulti)
                    .into());
            }
        };
        Ok((file, Some(method)))
    }

    /// Without a DTB that it may already carry, which would win over the loader's.
    fn alone(&self) -> Result<Payload> {
        match find(&self.flat.bytes, &self.flat.path)? {
            Some(parts) if self.finds_its_dtb() => Ok(parts.kernel.bytes),
            _ => Ok(self.flat.bytes.clone()),
        }
    }

    fn entry(&self, method: Option<Method>, load: Option<u64>) -> Result<Option<u64>> {
        let asked = self.options.entry;
        if method != Some(Method::Stub) {
            return Ok(asked.or(load.map(|load| load.saturating_add(self.flat.entry_offset))));
        } else if asked.is_some() && asked != load {
            let problem = "this file starts at its first byte, which is mkfit's stub";
            return Err(Error::unmet(problem, &[Advice::LeaveOutEntry]));
        }
        Ok(load)
    }

    /// All but the type and the addresses.
    fn label(&self, additions: &Additions) -> Label {
        let (options, old) = (self.options, self.old_header.as_ref());
        let name = options.name.as_ref().or(additions.name.as_ref()).map(|name| name.as_bytes());
        let inherited =
            if self.loader_reads_labels() { self.compression } else { Compression::None };
        Label {
            magic: options.magic.or(old.map(|header| header.magic)).unwrap_or(uimage::MAGIC),
            time: options.time,
            load: 0,
            entry: 0,
            os: self.os,
            arch: self.arch,
            kind: ImageType::Kernel,
            compression: options.compression.unwrap_or(inherited),
            name: name.or(old.map(Header::name)).unwrap_or(b"Linux").into(),
        }
    }

    /// Says what the rules cannot see in the finished file.
    fn remark_on(&self, carrier: &Carrier, needs: &[&str], report: &mut Report) -> Result<()> {
        let parts = &carrier.parts;
        let padding = parts.initramfs.as_ref().map_or(0, |it| it.offset - parts.dtb.end());
        if padding > MUCH_PADDING {
            let text = format!(
                "{} of padding keep the initramfs clear of the unpacked kernel",
                size(padding)
            );
            report.note(text, &[Advice::RaiseLoad]);
        }
        if !needs.is_empty() && carrier.config()?.is_none() {
            let needs = needs.join(" and ");
            report
                .note(format!("the kernel does not show its configuration; it needs {needs}"), &[]);
        }
        if self.arch == Arch::Powerpc && self.flat.address.is_none() {
            report.note("the kernel's file gives no address, so the stub starts it where it lies, which only a relocatable kernel survives", &[]);
        } else if self.arch == Arch::Arm {
            self.report_dropped_bytes(report)?;
        }
        Ok(())
    }

    /// A DTB or padding after a zImage is meant to go; anything else may be missed.
    fn report_dropped_bytes(&self, report: &mut Report) -> Result<()> {
        let Flat { bytes, path, .. } = &self.flat;
        let end = match find(bytes, path)? {
            Some(parts) => parts.initramfs.map_or(bytes.len(), |initramfs| initramfs.offset),
            None => arm::bare(&self.flat)?.len(),
        };
        if bytes.read(end, CHUNK)?.iter().any(|&byte| byte != 0 && byte != 0xff) {
            let count = counted((bytes.len() - end) as usize, "byte");
            let message = format!(
                "the last {count} of {} are no part of the zImage, and are left out",
                path.display()
            );
            report.add(Finding::new(Rule::FallbackLeavesOut, message).in_file(path));
        }
        Ok(())
    }
}
