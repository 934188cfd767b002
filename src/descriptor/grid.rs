//! The grid that cuts a crop into cells.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

impl Cell {
    pub fn pixels(self) -> usize {
        self.width * self.height
    }
}

/// The `grid`² cells of a crop `size` pixels square, row by row. Their sides differ by one pixel at most.
pub fn cells(size: u32, grid: u32) -> impl Iterator<Item = Cell> {
    let edge = move |index: u32| (index * size / grid) as usize;
    (0..grid * grid).map(move |index| {
        let (column, row) = (index % grid, index / grid);
        let (x, y) = (edge(column), edge(row));
        Cell { x, y, width: edge(column + 1) - x, height: edge(row + 1) - y }
    })
}
