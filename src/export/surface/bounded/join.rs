//! Makes one surface of those of the tiles.

use glam::{DMat2, DVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::judge::Job;
use crate::export::Surface;
use crate::export::surface::crop::place_of;

/// Joins pieces in grid space, which share vertices only on the borders of tiles, and puts them in
/// the input's coordinates.
pub fn join(pieces: Vec<Surface>, job: &Job) -> Surface {
    let is_shared =
        |at: &DVec3| (at.truncate().as_ivec2() & (job.tile_side - 1)).min_element() == 0;
    let shared: Vec<Vec<usize>> = pieces
        .par_iter()
        .map(|piece| {
            (0..piece.positions.len()).filter(|&i| is_shared(&piece.positions[i])).collect()
        })
        .collect();

    // A shared vertex belongs to the first piece that has it. The others borrow its index.
    let (mut indices, mut count) = (FxHashMap::default(), 0);
    let mut loans = Vec::new();
    for (piece, shared) in pieces.iter().zip(shared) {
        let mut borrowed = Vec::new();
        for i in shared {
            let own = (count + i - borrowed.len()) as u32;
            let index = *indices.entry(place_of(piece.positions[i])).or_insert(own);
            borrowed.extend((index != own).then_some((i, index)));
        }
        let first = count as u32;
        count += piece.positions.len() - borrowed.len();
        loans.push((first, borrowed));
    }

    let mut whole = Surface {
        positions: bytemuck::zeroed_vec(count),
        triangles: bytemuck::zeroed_vec(pieces.iter().map(|piece| piece.triangles.len()).sum()),
    };
    let (mut positions, mut triangles) = (&mut whole.positions[..], &mut whole.triangles[..]);
    let shares = pieces.into_iter().zip(loans).filter_map(|(piece, (first, borrowed))| {
        let positions = positions.split_off_mut(..piece.positions.len() - borrowed.len())?;
        let triangles = triangles.split_off_mut(..piece.triangles.len())?;
        Some((piece, first, borrowed, positions, triangles))
    });
    let placement = job.terrain.placement();
    let is_mirrored = DMat2::from_mat3(placement.axes()).determinant() < 0.0;
    Vec::from_iter(shares).into_par_iter().for_each(
        |(piece, first, borrowed, positions, triangles)| {
            let (mut borrowed, mut own) = (borrowed.into_iter().peekable(), 0);
            let rename = |(i, &at): (usize, &DVec3)| match borrowed.next_if(|loan| loan.0 == i) {
                Some((_, index)) => index,
                None => {
                    positions[own] = placement.input_from_grid(at);
                    own += 1;
                    first + own as u32 - 1
                }
            };
            let indices = Vec::from_iter(piece.positions.iter().enumerate().map(rename));
            let index = |i: u32| indices[i as usize];
            for (out, [a, b, c]) in triangles.iter_mut().zip(piece.triangles) {
                let (b, c) = if is_mirrored { (c, b) } else { (b, c) };
                *out = [index(a), index(b), index(c)];
            }
        },
    );
    whole
}
