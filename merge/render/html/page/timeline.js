// Each thread's last MPI calls. A hang is minutes and a call microseconds, so by default long
// stretches are shortened, which keeps the order of all events.

const TIMELINE = {
    width: 1200,
    left: 170,
    right: 16,
    lane: 28,
    axis: 26,
    letter: 6.7,
    oneDump: 1e9
};

/**
 * @param {Lane} lane
 * @param {Call} call
 */
function callEnd(lane, [, , , start, length]) {
    return length === null ? Math.max(lane.end, start) : start + length;
}

/** Ranks dump a moment apart, and an open call that stopped short would seem to have returned. */
function lanesInOrder() {
    const end = Math.max(...data.lanes.map(lane => lane.end));
    const threadOf = /** @param {Lane} lane */ lane => data.threads[lane.thread];
    return data.lanes
        .map(lane => ({...lane, end: end - lane.end < TIMELINE.oneDump ? end : lane.end}))
        .sort((a, b) => threadOf(a).rank - threadOf(b).rank || threadOf(a).id - threadOf(b).id);
}

/**
 * Where each of the moments lies on the axis.
 * @param {number[]} moments
 * @param {boolean} toScale
 */
function timeAxis(moments, toScale) {
    const sorted = [...new Set(moments)].sort((a, b) => a - b);
    const gaps = sorted.slice(1).map((moment, i) => moment - sorted[i]);
    const usual = [...gaps].sort((a, b) => a - b)[gaps.length >> 1];
    const widths = gaps.map(gap => toScale ? gap : Math.log1p(gap / usual) ** 1.25);
    const total = widths.reduce((sum, width) => sum + width, 0);
    const room = TIMELINE.width - TIMELINE.left - TIMELINE.right;
    let x = TIMELINE.left;
    return new Map(sorted.map((moment, i) => [moment, x += i && widths[i - 1] / total * room]));
}

/**
 * @param {Map<number, number>} axis
 * @param {number} zero
 * @param {number} bottom
 */
function timeTicks(axis, zero, bottom) {
    const spacing = 90;
    const end = Math.max(...axis.keys());
    /** @type {number[]} */
    const taken = [];
    return [end, zero, ...axis.keys()].flatMap(moment => {
        const x = axis.get(moment) ?? 0;
        if (taken.some(other => Math.abs(other - x) < spacing)) return [];
        taken.push(x);
        const sign = moment < zero ? '−' : moment > zero ? '+' : '';
        const anchor = x > TIMELINE.width - spacing / 2 ? 'end' : 'middle';
        return [
            svg('line', {class: 'grid', x1: x, x2: x, y1: 0, y2: bottom + 4}),
            svg('text', {class: 'faint', x, y: bottom + 18, 'text-anchor': anchor},
                sign + durationWords(Math.abs(moment - zero) / 1e9)),
        ];
    });
}

/**
 * @param {Lane} lane
 * @param {Call} call
 * @param {Map<number, number>} axis
 * @param {number} y
 */
function callBar(lane, call, axis, y) {
    const [text, kind, place, start, length] = call;
    const x = axis.get(start) ?? 0;
    const width = Math.max((axis.get(callEnd(lane, call)) ?? 0) - x - 0.5, 1.5);
    const name = data.texts[text].replace(/^MPI_|[ ,].*/g, '');
    const bar =
        svg('g', {class: `call ${data.texts[kind]}${length === null ? ' open' : ''}`},
            svg('rect', {x, y: y + 4, width, height: TIMELINE.lane - 8, rx: 2}),
            name.length * TIMELINE.letter + 8 < width && svg('text', {x: x + 4, y: y + 18}, name));
    const took = durationWords((callEnd(lane, call) - start) / 1e9);
    addTooltip(
        bar,
        () =>
            [data.texts[text], whereWords(place),
             length === null ? `not returned after ${took}` : `took ${took}`,
             `began ${durationWords((lane.end - start) / 1e9)} before the dump`]);
    return bar;
}

/**
 * @param {Lane} lane
 * @param {Call[]} calls
 * @param {Map<number, number>} axis
 * @param {number} y
 */
function laneRow(lane, calls, axis, y) {
    const blamed = isOnBlamedRank(data.threads[lane.thread]);
    const label =
        svg('text', {class: blamed ? 'lane culprit' : 'lane', x: 0, y: y + 18},
            threadWords(data.threads[lane.thread]));
    label.addEventListener('click', () => goToThread(lane.thread));
    const middle = y + TIMELINE.lane / 2;
    const known = lane.whole && calls.length === lane.calls.length ? TIMELINE.left :
                                                                     axis.get(calls[0][3]) ?? 0;
    return svg(
        'g', {}, label,
        svg('line', {class: 'unknown', x1: TIMELINE.left, x2: known, y1: middle, y2: middle}),
        svg('line',
            {class: 'computing', x1: known, x2: axis.get(lane.end) ?? 0, y1: middle, y2: middle}),
        ...calls.map(call => callBar(lane, call, axis, y)));
}

/**
 * @param {number} count
 * @param {boolean} toScale
 */
function timelineChart(count, toScale) {
    const lanes = lanesInOrder();
    const calls = lanes.map(lane => lane.calls.slice(-count));
    const moments = lanes.flatMap(
        (lane, i) => [lane.end, ...calls[i].flatMap(call => [call[3], callEnd(lane, call)])]);
    const axis = timeAxis(moments, toScale);
    const latest = Math.max(...calls.flat().map(call => call[3]));
    const bottom = lanes.length * TIMELINE.lane;
    return svg(
        'svg', {viewBox: `0 0 ${TIMELINE.width} ${bottom + TIMELINE.axis}`},
        ...timeTicks(axis, latest, bottom),
        ...lanes.map((lane, i) => laneRow(lane, calls[i], axis, i * TIMELINE.lane)));
}

function timelineCard() {
    if (data.lanes.length === 0) return null;
    const chart = html('div', 'chart');
    let count = 8;
    let toScale = false;
    const draw = () => fill(chart, timelineChart(count, toScale));
    const counts = choice([[8, 'Last 8'], [32, '32'], [Infinity, 'All']], count, value => {
        count = value;
        draw();
    });
    const scales =
        choice([[false, 'Long stretches shortened'], [true, 'To scale']], false, value => {
            toScale = value;
            draw();
        });
    draw();
    const keys = [
        ['message', 'send or receive'], ['collective', 'collective'], ['wait', 'wait or poll'],
        ['other', 'other'], ['open', 'not returned']
    ].map(([kind, text]) => html('span', '', swatch(`--${kind}`), text));
    const threads = data.lanes.map(lane => data.threads[lane.thread]);
    const some = new Set(threads.map(thread => thread.rank)).size < data.size;
    const hosts = new Set(threads.map(thread => thread.host)).size > 1;
    return card(
        'timeline', 'Last MPI calls', [counts, scales], chart, html('p', 'keys', ...keys), remark([
            'Time counts from the start of the latest call. A dotted line is earlier calls.',
            some ? 'The ranks shown stand for their classes.' : '',
            hosts ? 'The clocks of different hosts may disagree.' : ''
        ].join(' ')));
}
