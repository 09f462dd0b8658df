//! Boils a binding's failures down to those that a person needs to hear.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::failure::{Failure, Place, Problem};

pub fn simplify(failures: Vec<Failure>) -> Vec<Failure> {
    let mut plain = Vec::new();
    for failure in failures {
        match failure.problem {
            Problem::NoForm(forms) => plain.extend(nearest_form(forms, &failure.place)),
            _ => plain.push(failure),
        }
    }
    // A value of the wrong type fails its other tests too, and one of those says enough.
    let key =
        |failure: &Failure<'_>| (failure.place.node, failure.place.property.map(str::to_owned));
    let mistyped: FxHashSet<_> =
        plain.iter().filter(|failure| failure.is_about_type()).map(key).collect();
    let mut told = FxHashSet::default();
    plain.retain(|failure| {
        failure.place.property.is_none()
            || !mistyped.contains(&key(failure))
            || failure.is_about_type() && told.insert(key(failure))
    });
    plain
}

/// Of the forms that a binding allows, the failures under the one that was most likely meant.
fn nearest_form<'a>(forms: Vec<Vec<Failure<'a>>>, place: &Place) -> Vec<Failure<'a>> {
    let distance = |form: &Vec<Failure>| {
        let is_other_type = |failure: &Failure| failure.place == *place && failure.is_about_type();
        let is_not_a_node = |failure: &Failure| {
            is_other_type(failure) && matches!(failure.problem, Problem::Type(_))
        };
        // The first string of `compatible` names the device, and an `enum` on it picks the form.
        let misses_the_first = |failure: &Failure| {
            matches!(failure.problem, Problem::NotAmong(_) | Problem::Pattern(_))
                && failure.place.property == Some("compatible")
                && failure.place.indexes[..] == [0]
        };
        let reached =
            form.iter().map(|failure| (failure.place.node, failure.place.indexes.clone())).min();
        let flaws = (
            form.iter().any(is_other_type),
            form.iter().any(is_not_a_node),
            form.iter().any(misses_the_first),
        );
        (flaws, form.len(), Reverse(reached))
    };
    let mut forms: Vec<_> = forms.into_iter().map(simplify).collect();
    let least = forms.iter().map(distance).min();
    forms.retain(|form| Some(distance(form)) == least);
    let mut forms = forms.into_iter();
    let mut nearest = forms.next().unwrap_or_default();
    if let [first] = &mut nearest[..] {
        for other in forms.flatten().filter(|other| other.place == first.place) {
            match (&mut first.problem, other.problem) {
                (Problem::Missing(names), Problem::Missing(more)) => names.extend(more),
                (Problem::NotAmong(values), Problem::NotAmong(more)) => values.extend(more),
                _ => {}
            }
        }
    }
    nearest
}
