//! The header row of a table of points: which columns are X, Y and Z, and in what units.

use super::lines;
use super::records::collect_records;
use crate::source::crs::{Axes, Crs, Datum, units};
use crate::source::header::RasterHeader;

// The words that name each quantity. One that starts with `*` matches any word that contains it.
const EASTING: &str = "x e east *easting xcoord coordx utmx utme este est leste ost osten ostwert \
    rechts rechtswert oost øst öst itä wschód восток";
const NORTHING: &str = "y n north *northing ycoord coordy utmy utmn norte nord norden nordwert hoch \
    hochwert noord norr pohjoinen północ север";
const LONGITUDE: &str = "lon long lng *longitud länge laenge längengrad lengte lengtegraad \
    längdgrad lengdegrad længdegrad pituusaste długość délka hosszúság boylam bujur долгота довгота \
    μήκος *経度 *经度 *經度 *경도";
const LATITUDE: &str = "lat *latitud breite breitengrad breedte breedtegraad breddgrad breddegrad \
    leveysaste szerokość šířka szélesség enlem lintang широта πλάτος *緯度 *纬度 *위도";
const HEIGHT: &str = "z h height elev ele *elevation alt *altitud zcoord coordz altura cota \
    elevación elevacion elevação élévation hauteur quota altezza höhe hoehe hoogte höjd høyde højde \
    korkeus wysokość výška magasság yükseklik высота висота *標高 *高程 *海拔 *고도";
const DEPTH: &str =
    "depth profundidad profundidade profondeur profondità tiefe diepte djup dybde глубина *水深";
const VALUE: &str = "value band dem dtm dsm";

/// The words of each column's name, in lower case.
pub struct ColumnNames(Vec<Vec<String>>);

impl ColumnNames {
    fn new(fields: &[Vec<u8>]) -> Self {
        let mut names: Vec<Vec<String>> = Vec::new();
        for field in fields {
            let text = String::from_utf8_lossy(field).to_lowercase();
            let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
            match names.last_mut().filter(|_| text.starts_with(['(', '['])) {
                Some(name) => name.extend(words.map(String::from)),
                None => names.push(words.map(String::from).collect()),
            }
        }
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        Self(names)
    }

    /// The row of `text` that names X and Y and is nearest to `field_count` names, or else the last
    /// row if it has that many.
    pub fn find(
        text: &[u8],
        delimiter: u8,
        field_count: usize,
        has_row_names: bool,
    ) -> Option<Self> {
        // Blanking the comment marks keeps them from being a first name.
        let mut uncommented = text.to_vec();
        for (offset, line) in lines(text) {
            let length = line.iter().take_while(|byte| b"#/ ".contains(byte)).count();
            uncommented[offset..][..length].fill(b' ');
        }
        let parse_rows = |delimiter| {
            let records = collect_records(&uncommented, delimiter, usize::MAX);
            let rows = records.into_iter().map(|record| Self::new(&record.fields));
            rows.filter(|row| row.get_count() > 0)
        };
        let fits = |row: &Self| {
            (row.find_axes()).is_some_and(|[x, y]| row.get_count() + 1 >= field_count || x + y == 1)
        };
        let rows = [delimiter, b',', b' '].into_iter().flat_map(parse_rows).filter(fits);
        let Some(mut row) = rows.min_by_key(|row| row.get_count().abs_diff(field_count)) else {
            let last_row = parse_rows(delimiter).next_back();
            return last_row.filter(|row| row.get_count() == field_count).map(Self::complete_axes);
        };
        match row.get_count() {
            2 => row.0.push(vec!["z".into()]),
            count if count + 1 == field_count && has_row_names => row.0.insert(0, Vec::new()),
            _ => (),
        }
        Some(row)
    }

    /// Where only one of three columns is recognised as an angle, names the other.
    fn complete_axes(mut self) -> Self {
        for (known, other) in [(LATITUDE, "lon"), (LONGITUDE, "lat")] {
            if let Some(column @ 0..2) = self.find_column(known)
                && self.get_count() == 3
            {
                self.0[1 - column].push(other.into());
                break;
            }
        }
        self
    }

    pub fn get_count(&self) -> usize {
        self.0.len()
    }

    fn has_word(&self, column: usize, words: &str) -> bool {
        let is_match = |own: &String, word: &str| match word.strip_prefix('*') {
            Some(stem) => own.contains(stem),
            None => own == word,
        };
        self.0[column].iter().any(|own| words.split(' ').any(|word| is_match(own, word)))
    }

    fn find_column(&self, words: &str) -> Option<usize> {
        (0..self.get_count()).find(|&column| self.has_word(column, words))
    }

    /// The columns of X and Y.
    pub fn find_axes(&self) -> Option<[usize; 2]> {
        [[EASTING, NORTHING], [LONGITUDE, LATITUDE]].into_iter().find_map(|[x, y]| {
            Some([self.find_column(x)?, self.find_column(y)?]).filter(|[x, y]| x != y)
        })
    }

    /// Adds the column of Z to those of X and Y.
    pub fn find_columns(&self, [x, y]: [usize; 2]) -> Option<[usize; 3]> {
        let others = (0..self.get_count()).filter(|&i| i != x && i != y && !self.0[i].is_empty());
        let find = |words| others.clone().find(|&column| self.has_word(column, words));
        let only_other = others.clone().next().filter(|_| others.clone().count() == 1);
        Some([x, y, ["z", HEIGHT, DEPTH, VALUE].into_iter().find_map(find).or(only_other)?])
    }

    pub fn is_depth(&self, column: usize) -> bool {
        self.has_word(column, DEPTH)
    }

    /// What the names of these columns say of units and the coordinate system.
    pub fn get_header(&self, [x, _, z]: [usize; 3]) -> RasterHeader {
        let get_unit_m = |i: usize| self.0[i].iter().find_map(|word| units::by_name(word).ok());
        let crs = match get_unit_m(x).filter(|&unit_m| unit_m != 1.0) {
            Some(unit_m) => Some(Crs::new(None, Axes::Planar { unit_m })),
            None if self.has_word(x, LONGITUDE) => {
                Some(Crs { epsg: None, ..Crs::geographic(Datum::Wgs84) })
            }
            None => None,
        };
        RasterHeader { unit_m: get_unit_m(z).map(Ok), crs, ..RasterHeader::default() }
    }
}
