//! The resident pages, as the CPU reference reads them. Twin of `shaders/pages.wgsl`.

use std::sync::Arc;

use glam::IVec2;

use crate::bake::NodeRecord;
use crate::geo::page::Page;
use crate::geo::quadtree::{Quadtree, level_of};
use crate::gpu::atlas::{Residency, Resident};
use crate::store::pages::Geometry;

#[derive(Debug)]
pub struct Pages {
    pub tree: Quadtree,
    pub residency: Arc<Residency>,
    pub slots: Vec<Option<Geometry>>,
}

pub struct Node<'a> {
    pub record: NodeRecord,
    pub page: &'a Geometry,
    pub resident: Resident,
    /// Where its centre is in the page.
    pub local: IVec2,
}

impl Pages {
    fn owner(&self, at: IVec2) -> Option<(&Geometry, Resident, IVec2)> {
        let page = Page::owning(at, level_of(at).min(self.tree.top_level));
        let resident = *self.residency.get(&page)?;
        Some((self.slots[resident.slot as usize].as_ref()?, resident, page.local(at)))
    }

    /// The node with this centre, if it is resident.
    pub fn node(&self, centre: IVec2) -> Option<Node<'_>> {
        let (page, resident, local) = self.owner(centre)?;
        Some(Node { record: page.record(local), page, resident, local })
    }

    /// The record of a node that is resident and has land.
    pub fn record(&self, centre: IVec2) -> Option<NodeRecord> {
        self.node(centre).map(|node| node.record).filter(|record| record.covered != 0)
    }

    pub fn fade(&self, centre: IVec2) -> u32 {
        self.owner(centre).map_or(0, |(_, resident, _)| resident.fade)
    }

    /// The height of a vertex of the mesh, whose page is always resident.
    pub fn height(&self, vertex: IVec2) -> i32 {
        self.owner(vertex).map_or(0, |(geometry, _, local)| geometry.height(local))
    }

    /// Its normal, or zero if the pages have none.
    pub fn normal(&self, vertex: IVec2) -> IVec2 {
        let normal = |(page, _, local): (&Geometry, _, _)| Some(page.normals()?.normal(local));
        self.owner(vertex).and_then(normal).unwrap_or_default()
    }
}
