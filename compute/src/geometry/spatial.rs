//! Sorting things so that neighbours in a list are neighbours in space.

use glam::Vec3;

/// Splits along the longest axis, again and again, so that each `run` items in a row are compact.
pub(crate) fn sort_into_runs<T: Send>(items: &mut [(Vec3, T)], run: usize) {
    let runs = items.len().div_ceil(run);
    if runs > 1 {
        let grow =
            |(low, high): (Vec3, Vec3), item: &(Vec3, T)| (low.min(item.0), high.max(item.0));
        let (low, high) = items.iter().fold((Vec3::MAX, Vec3::MIN), grow);
        let (axis, middle) = ((high - low).max_position(), runs / 2 * run);
        items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        let (first, second) = items.split_at_mut(middle);
        rayon::join(|| sort_into_runs(first, run), || sort_into_runs(second, run));
    }
}
