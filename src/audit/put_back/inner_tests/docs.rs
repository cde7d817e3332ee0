//! The documentation of an item or a scope, and the examples in it that are run as tests.

use crate::audit::code::outline::FileOutline;
use crate::audit::code::outline::items::Item;
use crate::audit::code::outline::spans::Span;
use crate::audit::put_back::splice::Splice;
use crate::ecosystem::source::captures::CaptureKind;

/// The inside of a file, or of an item that has a body.
pub struct ItemScope<'a> {
    pub outline: &'a FileOutline,
    pub span: Span,
    /// The items straight inside it.
    pub items: Vec<&'a Item>,
}

/// The doc comments or the docstring of one item or scope.
pub struct Docs<'a> {
    outline: &'a FileOutline,
    /// Its comments, or its one string.
    parts: &'a [Span],
    text: String,
    /// Where docs go if there are none.
    offset: usize,
}

impl<'a> ItemScope<'a> {
    pub fn of_file(outline: &'a FileOutline) -> Self {
        Self {
            outline,
            span: outline.whole(),
            items: outline.items.at(&outline.items.outermost).collect(),
        }
    }

    pub fn inside(outline: &'a FileOutline, item: &'a Item) -> Option<Self> {
        Some(Self {
            outline,
            span: item.body.clone()?,
            items: outline.items.at(&item.children).collect(),
        })
    }

    pub fn empty(outline: &'a FileOutline) -> Self {
        Self {
            outline,
            span: 0..0,
            items: Vec::new(),
        }
    }

    /// The docs that stand at its start, before any code but its own attributes.
    pub fn docs(&self) -> Docs<'a> {
        let (code, marks) = (&self.outline.code, &self.outline.marks);
        let is_code = |&offset: &usize| {
            let preamble = [CaptureKind::InnerDoc, CaptureKind::InnerAttribute];
            preamble
                .iter()
                .all(|&capture| marks.around(capture, offset).is_none())
        };
        let mut offsets = code.indexes(&self.span).map(|index| code.offset_of(index));
        let first_code = offsets.find(is_code).unwrap_or(self.span.end);
        let first_item = self
            .items
            .first()
            .map_or(usize::MAX, |item| item.span.start);
        let preamble = self.span.start..first_code;
        let parts = marks.within(CaptureKind::InnerDoc, &preamble);
        Docs::new(self.outline, parts, first_code.min(first_item))
    }
}

impl<'a> Docs<'a> {
    fn new(outline: &'a FileOutline, parts: &'a [Span], offset: usize) -> Self {
        let texts: Vec<&str> = parts.iter().map(|part| outline.text(part)).collect();
        Self {
            outline,
            parts,
            text: texts.join("\n"),
            offset,
        }
    }

    /// The docs that stand before an item.
    pub fn before(outline: &'a FileOutline, item: &Item) -> Self {
        let parts = outline.marks.within(CaptureKind::Doc, &item.head());
        Self::new(outline, parts, item.span.start)
    }

    /// The docs before an item, and those inside it.
    pub fn all_of(outline: &'a FileOutline, item: &'a Item) -> impl Iterator<Item = Self> {
        let inner = ItemScope::inside(outline, item).map(|scope| scope.docs());
        std::iter::once(Self::before(outline, item)).chain(inner)
    }

    /// The lines of its examples. There are none in a language that has no doctests.
    pub fn examples(&self) -> Vec<&str> {
        let doctests = self.outline.language.doctests.as_ref();
        doctests.map_or(Vec::new(), |doctests| (doctests.examples)(&self.text))
    }

    /// Replaces these docs by `wanted`, or by some with no example, unless their examples are the same already.
    pub fn take_examples_of(&self, wanted: Option<&Docs>, splice: &mut Splice) {
        let Some(doctests) = &self.outline.language.doctests else {
            return;
        };
        if self.examples() == wanted.map(Docs::examples).unwrap_or_default() {
            return;
        }
        let text = match wanted.filter(|wanted| !wanted.parts.is_empty()) {
            Some(wanted) => wanted.text.clone(),
            None => (doctests.emptied)(&self.text),
        };
        let Some((first, others)) = self.parts.split_first() else {
            let lead = self.outline.code.lead_of(self.offset);
            splice.insert(self.offset, (doctests.placed_before_code)(&text, lead));
            return;
        };
        splice.replace(first.clone(), text);
        for part in others {
            splice.replace(part.clone(), "");
        }
    }

    /// A new item that only holds these docs. None if they have no example.
    pub fn in_a_holder(&self, number: usize) -> Option<String> {
        let doctests = self.outline.language.doctests.as_ref()?;
        (!self.examples().is_empty()).then(|| (doctests.holder)(&self.text, number))
    }
}
