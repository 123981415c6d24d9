// A cell for each rank, coloured by what it was doing. A canvas, since there may be a million.

const MAP = {
    width: 512,
    largestCell: 64,
    mostCells: 2 ** 20,
    mostRings: 24
};

/**
 * A power of two, so that the ranks of a node line up.
 * @param {number} cells
 */
function mapColumns(cells) {
    let columns = 8;
    while (columns * columns < cells * 2) columns *= 2;
    return columns;
}

class RankMap {
    /** @param {Colouring[]} groups */
    constructor(groups) {
        this.groups = groups;
        this.ranksPerCell = Math.ceil(data.size / MAP.mostCells);
        const count = Math.ceil(data.size / this.ranksPerCell);
        this.columns = mapColumns(count);
        this.rows = Math.ceil(count / this.columns);
        /** Each cell's group, or -1. The first group that has a rank keeps it. */
        this.cells = new Int8Array(count).fill(-1);
        for (let i = groups.length; i-- > 0;)
            for (const [first, last] of groups[i].ranks)
                this.cells.fill(i, this.cellOf(first), this.cellOf(last) + 1);
        this.canvas = html('canvas', '');
        this.canvas.width = Math.max(MAP.width * 2, this.columns);
        this.side = this.canvas.width / this.columns;
        this.height = Math.min(this.side, MAP.largestCell * 1.25);
        this.canvas.height = Math.ceil(this.rows * this.height);
    }

    /** @param {number} rank */
    cellOf(rank) {
        return Math.floor(rank / this.ranksPerCell);
    }

    /** @param {number} cell */
    cornerOf(cell) {
        return [cell % this.columns * this.side, Math.floor(cell / this.columns) * this.height];
    }

    /**
     * @param {MouseEvent} event
     * @return {?number}
     */
    cellAt(event) {
        const box = this.canvas.getBoundingClientRect();
        const column = Math.floor((event.clientX - box.left) / box.width * this.columns);
        const row = Math.floor((event.clientY - box.top) / box.height * this.rows);
        const cell = row * this.columns + column;
        return column < this.columns && cell in this.cells ? cell : null;
    }

    /**
     * @param {number} cell
     * @return {Ranks}
     */
    ranksIn(cell) {
        const first = cell * this.ranksPerCell;
        return [[first, Math.min(first + this.ranksPerCell, data.size) - 1]];
    }

    draw() {
        const pen = this.canvas.getContext('2d');
        if (!pen) return;
        const style = getComputedStyle(document.documentElement);
        const colours = ['--elsewhere', ...this.groups.map(group => group.colour)].map(
            name => style.getPropertyValue(name));
        const gap = this.side >= 32 ? 4 : this.side >= 8 ? 2 : 0;
        const labelled = this.side >= 64;
        pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
        pen.font = `600 ${this.side > 64 ? 30 : 22}px system-ui, sans-serif`;
        pen.textAlign = 'center';
        pen.textBaseline = 'middle';
        for (let cell = 0, run = 1; cell < this.cells.length; cell += run) {
            const group = this.cells[cell];
            for (run = 1; !gap && (cell + run) % this.columns && this.cells[cell + run] === group;)
                run++;
            const [x, y] = this.cornerOf(cell);
            pen.fillStyle = colours[group + 1];
            pen.fillRect(x, y, run * this.side - gap, this.height - gap);
            if (!labelled) continue;
            pen.fillStyle = this.groups[group]?.colour === '--culprit' ? '#fff' : '#14181f';
            pen.fillText(`${cell}`, x + (this.side - gap) / 2, y + this.height / 2);
        }
        if (this.side <= 16) this.ringCulprits(pen, style.getPropertyValue('--culprit'));
    }

    /**
     * One cell in 100,000 is easy to miss.
     * @param {CanvasRenderingContext2D} pen
     * @param {string} colour
     */
    ringCulprits(pen, colour) {
        const culprits = ranksOf(data.verdict.ranks);
        if (ranksCount(culprits) > MAP.mostRings) return;
        pen.strokeStyle = colour;
        pen.lineWidth = 5;
        for (const [first, last] of culprits) {
            for (let rank = first; rank <= last; rank++) {
                const [x, y] = this.cornerOf(this.cellOf(rank));
                pen.beginPath();
                pen.arc(x + this.side / 2, y + this.height / 2, 20, 0, 2 * Math.PI);
                pen.stroke();
            }
        }
    }
}

/** @param {Ranks} ranks */
function goToRanks(ranks) {
    const {classes} = data.trees[state.view];
    const example = classes.find(each => ranksMeet(ranksOf(each.ranks), ranks));
    update({ranks, search: '', thread: example?.thread ?? null, step: null});
    document.getElementById('tree')?.scrollIntoView();
}

/** @param {string} colour */
function swatch(colour) {
    const element = html('span', 'swatch');
    element.style.background = `var(${colour})`;
    return element;
}

/** @param {RankMap} map */
function mapWithLegend(map) {
    addTooltip(map.canvas, event => {
        const cell = map.cellAt(event);
        if (cell === null) return [];
        const group = map.groups[map.cells[cell]];
        return [ranksWords(map.ranksIn(cell)), group?.text, whereWords(group?.place ?? null)];
    });
    map.canvas.addEventListener('click', event => {
        const cell = map.cellAt(event);
        if (cell !== null) goToRanks(map.ranksIn(cell));
    });
    const legend = map.groups.map(({ranks, colour, text, place}) => {
        const where = html('span', 'where', whereWords(place));
        const words = html('span', '', ranksChip(ranks), ` ${text} `, where);
        return button('group', () => goToRanks(ranks), swatch(colour), words);
    });
    const rest = map.cells.includes(-1) &&
        html('div', 'group', swatch('--elsewhere'),
             html('span', '', 'the rest: see the call tree'));
    return [map.canvas, html('div', '', ...legend, rest)];
}

function mapCard() {
    const body = html('div', 'halves');
    let map = new RankMap(groupsByActivity());
    const show = () => {
        map.draw();
        fill(body, ...mapWithLegend(map));
    };
    show();
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => map.draw());
    /** @type {Array<[() => Colouring[], string]>} */
    const groupings = [[groupsByActivity, 'By activity'], [groupsByStack, 'By stack']];
    const grouping = data.size > 1 && choice(groupings, groupsByActivity, groups => {
                         map = new RankMap(groups());
                         show();
                     });
    const layout = map.rows > 1 && html('span', 'faint', `${map.columns * map.ranksPerCell} a row`);
    return card('map', 'Ranks', [layout, grouping], body);
}
