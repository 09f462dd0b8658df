//! Answers a question about one node or property of a source, a DTB or an image.

use std::path::PathBuf;

use super::open::{self, Opened, Source};
use super::source;
use crate::content::{unpack_dtb, ImageType};
use crate::diagnostic::{did_you_mean, Error, Location, Report, Result, Rule};
use crate::dtb::{self, HeldTree};
use crate::dts::{self, Change, Compiler, Excerpts, History, PrintOptions};
use crate::fit::{is_fit, Fit, Image};
use crate::payload::Payload;
use crate::tree::links::Links;
use crate::tree::{Found, Index, NodeId, Place, Tree, Value};

pub struct Request {
    pub file: PathBuf,
    pub place: Place,
    pub question: Question,
    pub source: dts::Options,
}

pub enum Question {
    Content,
    History,
    /// Which nodes at the place or below it have this string in their `compatible`.
    Compatible(String),
}

pub struct Answer {
    pub image: Option<String>,
    /// With a property's name.
    pub path: String,
    /// `None` for what the source has deleted.
    pub content: Option<Content>,
    pub history: Vec<Step>,
}

pub struct Content {
    /// In source syntax.
    pub text: String,
    pub location: Location,
    /// `None` for a node.
    pub value: Option<Value>,
    /// A node's properties, then its children, each with a `/` behind it.
    pub members: Vec<String>,
}

pub struct Step {
    /// The node's.
    pub path: String,
    pub change: Change,
    pub location: Location,
}

/// A tree to look in.
struct Subject {
    image: Option<String>,
    tree: Tree,
    history: History,
}

pub fn run(request: &Request, report: &mut Report) -> Result<Vec<Answer>> {
    let (whole, place) = (report.timed("read", |report| read(request, report))?, &request.place);
    let is_image = is_fit(&whole.tree);
    match (&request.question, &place.image) {
        (Question::Compatible(string), None) if is_image => {
            in_every_dtb(&whole.tree, place, string)
        }
        (_, Some(name)) if is_image => {
            let image = Fit::new(&whole.tree).image_named(name)?;
            Subject::inside(image)?.answer(place, &request.question)
        }
        // `extract` calls a uImage's DTB so.
        (_, Some(name)) if whole.image.as_ref() != Some(name) => {
            Err(place.refusal(&whole.tree, format!("the file holds no image `{name}`")).into())
        }
        _ => whole.answer(place, &request.question),
    }
}

fn read(request: &Request, report: &mut Report) -> Result<Subject> {
    let (path, file) = (&request.file, Payload::open(&request.file)?);
    let of_tree = |image: Option<&str>, tree| Subject {
        image: image.map(Into::into),
        tree,
        history: History::default(),
    };
    if open::is_source(&file, path)? {
        let options = dts::Options { keep_history: true, ..request.source.clone() };
        let compiler = Compiler::new(options.clone());
        return Ok(match open::compile(&file, path, &compiler, &options, report)? {
            Source::Image(compiled) if request.place.image.is_some() => {
                of_tree(None, source::from_compiled(compiled, &request.source, report)?.tree)
            }
            Source::Image(compiled) | Source::Board(compiled) => {
                Subject { image: None, tree: compiled.tree, history: compiled.history }
            }
        });
    }
    match open::built_in(&file, path) {
        Ok(Opened::Fit(built)) => Ok(of_tree(None, built.tree)),
        Ok(Opened::DeviceTree(tree)) => Ok(of_tree(None, *tree)),
        Ok(Opened::Fallback(fallback)) => match fallback.device_trees().into_iter().next() {
            Some(tree) => Ok(of_tree(Some("fdt"), tree)),
            None => Err(Error::new(
                Rule::UnknownPlace,
                path,
                format!("{} holds no device tree", path.display()),
            )),
        },
        // A u-boot.bin, or a compressed DTB.
        Err(error) => {
            match unpack_dtb(&file, path).and_then(|bytes| HeldTree::read(&bytes.into(), path)) {
                Ok(held) => Ok(of_tree(None, held.tree)),
                Err(_) => Err(error),
            }
        }
    }
}

fn in_every_dtb(tree: &Tree, place: &Place, string: &str) -> Result<Vec<Answer>> {
    let mut answers = Vec::new();
    let is_readable =
        |image: &Image| image.kind() == Some(ImageType::FlatDt) && !image.is_encrypted();
    for image in Fit::new(tree).images.into_iter().filter(is_readable) {
        let subject = Subject::inside(image)?;
        if let Ok(Found::Node(top)) = place.find(&subject.tree, &subject.history.labels) {
            answers.extend(subject.compatible(top, string)?);
        }
    }
    if answers.is_empty() {
        return Err(place
            .refusal(tree, format!("no node of any DTB is compatible with \"{string}\""))
            .into());
    }
    Ok(answers)
}

impl Subject {
    fn inside(image: Image) -> Result<Self> {
        let tree = dtb::read(&image.device_tree()?, &image.file())?;
        Ok(Self { image: Some(image.name.into()), tree, history: History::default() })
    }

    fn answer(&self, place: &Place, question: &Question) -> Result<Vec<Answer>> {
        let (tree, wants_history) = (&self.tree, matches!(question, Question::History));
        if wants_history && self.history.events.is_empty() {
            let problem = "only a source has a history, and this tree is compiled already";
            return Err(Error::unmet(problem, &[]));
        }
        let found = place.find(tree, &self.history.labels)?;
        let mut answer = match (found, question) {
            (Found::Node(top), Question::Compatible(string)) => {
                return self.some_compatible(place, top, string)
            }
            (Found::Property(..), Question::Compatible(_)) => {
                Err(place.refusal(tree, "that is a property"))?
            }
            (Found::Node(node), _) => self.describe(&[(node, None)])?.remove(0),
            (Found::Property(node, name), _) => self.describe(&[(node, Some(&name))])?.remove(0),
            (Found::Missing(parent, names), _) => {
                let path = below(tree, parent, &names.join("/"));
                if !wants_history || self.history.of(&path).is_empty() {
                    return Err(place.absence(tree, parent, &names[0]));
                }
                Answer { image: None, path, content: None, history: Vec::new() }
            }
        };
        if wants_history {
            let step = |it: &dts::Event| Step {
                path: it.path.clone(),
                change: it.change.clone(),
                location: tree.locate(it.origin),
            };
            answer.history = self.history.of(&answer.path).into_iter().map(step).collect();
        }
        Ok(vec![answer])
    }

    fn some_compatible(&self, place: &Place, top: NodeId, string: &str) -> Result<Vec<Answer>> {
        let (tree, answers) = (&self.tree, self.compatible(top, string)?);
        if answers.is_empty() {
            let known = tree.walk_from(top).flat_map(|node| tree[node].strings("compatible"));
            let finding = place.refusal(tree, format!("no node is compatible with \"{string}\""));
            return Err(finding.maybe_help(did_you_mean(string, known)).into());
        }
        Ok(answers)
    }

    fn compatible(&self, top: NodeId, string: &str) -> Result<Vec<Answer>> {
        let matches =
            |&node: &NodeId| self.tree[node].strings("compatible").any(|own| own == string);
        self.describe(
            &self.tree.walk_from(top).filter(matches).map(|node| (node, None)).collect::<Vec<_>>(),
        )
    }

    /// Each is a node, or its property of this name.
    fn describe(&self, items: &[(NodeId, Option<&str>)]) -> Result<Vec<Answer>> {
        let (tree, options) = (&self.tree, PrintOptions::default());
        let links = Links::new(Index::new(tree));
        let mut excerpts = Excerpts::new(&links, &self.history.labels, &options);
        let mut answers = Vec::new();
        for &(id, name) in items {
            let node = &tree[id];
            let (path, content) = match name.and_then(|name| node.property(name)) {
                Some(property) => {
                    let (text, value) =
                        (excerpts.value(id, property)?, Some(property.value.clone()));
                    let location = tree.locate(property.origin);
                    (
                        below(tree, id, &property.name),
                        Content { text, location, value, members: Vec::new() },
                    )
                }
                None => {
                    let properties = node.properties.iter().map(|it| it.name.to_string());
                    let children = node.children().iter().map(|&it| format!("{}/", tree[it].name));
                    let (text, members) =
                        (excerpts.node(id)?, properties.chain(children).collect());
                    (
                        tree.path(id),
                        Content { text, location: tree.locate(node.origin), value: None, members },
                    )
                }
            };
            answers.push(Answer {
                image: self.image.clone(),
                path,
                content: Some(content),
                history: Vec::new(),
            });
        }
        Ok(answers)
    }
}

fn below(tree: &Tree, node: NodeId, name: &str) -> String {
    format!("{}/{name}", tree.path(node).trim_end_matches('/'))
}
