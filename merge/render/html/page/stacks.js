// Stack use: a bar for each set of alike threads, and the course of the fullest among them.

const COURSE = {
    width: 460,
    height: 210,
    left: 64,
    top: 14,
    bottom: 184,
    right: 448
};

/** @param {StackRow} row */
function stackShare(row) {
    return row.size ? row.used / row.size : 0;
}

/** @param {StackRow} row */
function stackBar(row) {
    const used = html('span', 'used');
    used.style.width = `${Math.min(stackShare(row), 1) * 100}%`;
    const critical = html('span', 'critical-line');
    critical.style.left = `${Math.min(row.criticalPercent, 100)}%`;
    critical.title = `critical from ${row.criticalPercent}%`;
    return html('span', 'bar', row.size > 0 && used, row.size > 0 && critical);
}

/** @param {StackRow} row */
function courseChart(row) {
    const {left, right, top, bottom} = COURSE;
    const seconds = Math.max(data.seconds, ...row.course.map(([time]) => time)) || 1;
    const most = Math.max(row.size, row.used, ...row.course.map(([, bytes]) => bytes), 1);
    const x = /** @param {number} time */ time => left + time / seconds * (right - left);
    const y = /** @param {number} bytes */ bytes => bottom - bytes / most * (bottom - top);
    /** @type {Array<[number, number]>} */
    const points = [...row.course, [seconds, row.used]];
    const line =
        `M${left} ${bottom}${points.map(([time, bytes]) => `H${x(time)}V${y(bytes)}`).join('')}`;
    /**
     * @param {string} kind
     * @param {number} bytes
     */
    const level = (kind, bytes) =>
        svg('line', {class: kind, x1: left, x2: right, y1: y(bytes), y2: y(bytes)});
    /**
     * @param {string} text
     * @param {number} atX
     * @param {number} atY
     * @param {string} anchor
     */
    const label = (text, atX, atY, anchor) =>
        svg('text', {class: 'faint', x: atX, y: atY, 'text-anchor': anchor}, text);
    const critical = row.size * row.criticalPercent / 100;
    const sizeHasRoom = row.size > 0 && y(row.size) > top + 14 && y(row.size) < bottom - 14;
    const limits = row.size ?
        [
            level('size', row.size), level('critical', critical),
            label(
                `critical from ${row.criticalPercent}%`, left + 6,
                Math.min(y(critical) + 14, bottom - 4), 'start'),
            label('size', left + 6, y(row.size) - 4, 'start')
        ] :
        [];
    const dots = points.map(([time, bytes]) => {
        const dot = svg('circle', {cx: x(time), cy: y(bytes), r: 3.5});
        addTooltip(dot, () => [`${bytesWords(bytes)} by ${durationWords(time)}`]);
        return dot;
    });
    return svg(
        'svg', {
            class: row.critical ? 'course alarm' : 'course',
            viewBox: `0 0 ${COURSE.width} ${COURSE.height}`
        },
        level('grid', 0), svg('path', {class: 'area', d: `${line}V${bottom}z`}), ...limits,
        svg('path', {class: 'mark', d: line}), ...dots,
        label(bytesWords(most), left - 8, top + 4, 'end'), label('0', left - 8, bottom + 4, 'end'),
        sizeHasRoom && label(bytesWords(row.size), left - 8, y(row.size) + 4, 'end'),
        label('start', left, bottom + 18, 'start'),
        label(durationWords(seconds), right, bottom + 18, 'end'));
}

/** @param {StackRow} row */
function courseOf(row) {
    const [, , , used, , , origin, deepest] = row.cells;
    return [
        html(
            'h3', '', threadWords(data.threads[row.thread]),
            html('span', 'faint', ', the fullest of its row')),
        courseChart(row),
        html(
            'p', '', `High-water mark: ${row.overflowed ? used : bytesWords(row.used)}.`,
            origin && ` Size set by ${origin}.`,
            deepest && ' Deepest place seen: ', deepest && html('code', '', deepest)),
    ];
}

function stacksCard() {
    const {rows, omitted, advice} = data.stacks;
    if (rows.length === 0) return null;
    const course = html('aside', '');
    const lines = rows.map(row => {
        const [ranks, threads, size, used, percent, category] = row.cells;
        const noun = Number.isInteger(Number(ranks)) ? 'rank' : 'ranks';
        return button(
            row.critical ? 'stack alarm' : 'stack', () => show(row),
            html('span', 'who', html('span', 'ranks', `${noun} ${ranks}`), ` ${threads}`),
            html(
                'span', 'amount', category !== 'normal' && html('b', '', `${category} `),
                `${used} of ${size}`, percent && `, ${percent}`),
            stackBar(row));
    });
    /** @param {StackRow} row */
    function show(row) {
        lines.forEach((line, i) => line.setAttribute('aria-pressed', `${rows[i] === row}`));
        fill(course, ...courseOf(row));
    }
    show(rows.reduce((a, b) => stackShare(b) > stackShare(a) ? b : a));
    const bars = html(
        'div', '', ...lines, ...advice.map(text => html('p', 'advice', text)),
        omitted > 0 && remark(`And ${countWords(omitted, 'more row')}: see hybrid stacks.`));
    return card('stacks', 'Stack use', [], html('div', 'pair', bars, course));
}
