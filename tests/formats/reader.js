// Reads and clicks through a report as a person would. Each scene returns what it saw.

const all = selector => [...document.querySelectorAll(selector)];
const textOf = element =>
    (element.innerText ?? [...element.children].map(child => child.textContent).join(' '))
        .replace(/\s+/g, ' ')
        .trim();
const texts = selector => all(selector).map(textOf);
const contents = selector => all(selector).map(element => element.textContent);

function click(selector, text = '') {
    const target = all(selector).find(element => element.textContent.includes(text));
    target.dispatchEvent(new MouseEvent('click', {bubbles: true}));
}

function type(text) {
    const [input] = all('#tree input');
    input.value = text;
    input.dispatchEvent(new Event('input'));
}

function hover(element, clientX = 0, clientY = 0) {
    element.dispatchEvent(new MouseEvent('mousemove', {clientX, clientY}));
    return texts('.tooltip div');
}

function pointOf(rank, columns, rows) {
    const box = all('#map canvas')[0].getBoundingClientRect();
    return [
        box.left + (rank % columns + 0.5) / columns * box.width,
        box.top + (Math.floor(rank / columns) + 0.5) / rows * box.height
    ];
}

function colourOf(rank, columns, rows) {
    const [canvas] = all('#map canvas');
    const x = (rank % columns + 0.1) / columns * canvas.width;
    const y = (Math.floor(rank / columns) + 0.1) / rows * canvas.height;
    return `rgb(${canvas.getContext('2d').getImageData(x, y, 1, 1).data.slice(0, 3).join(', ')})`;
}

const legendColours = () => all('#map .swatch').map(each => getComputedStyle(each).backgroundColor);
const chosenThread = () => ({
    thread: texts('#thread h3')[0],
    frame: texts('#thread .marked')[0],
    inTree: texts('.limbs .marked')[0]
});

function crash() {
    const seen = {
        title: document.title,
        verdict: texts('#verdict > *'),
        line: texts('#culprit .here')[0],
        legend: texts('#map .group'),
        cells: [0, 1].map(rank => legendColours().indexOf(colourOf(rank, 8, 1))),
        limbs: texts('.limb-head'),
        blamed: texts('.end.blamed'),
        userNames: texts('.limbs .name'),
    };
    click('#culprit .jump');
    seen.parent = chosenThread();
    click('.limb-head');
    seen.closed = all('.limbs .step').length;
    type('STENCIL');
    seen.found = {matches: texts('.limbs .match .name'), ends: texts('.end')};
    type('no such function');
    seen.notFound = texts('.limbs > *')[0];
    type('');
    click('nav button', 'Machine');
    click('#tree .tool', 'Open all');
    seen.machineModules = [...new Set(texts('.limbs .where'))];
    click('.end.blamed .jump');
    seen.machineParent = chosenThread();
    return seen;
}

function deadlock() {
    const seen = {
        verdict: texts('#verdict > *'),
        waiters: texts('.waiter'),
        culprits: texts('.waiter.culprit'),
        arrows: all('.arrow').length,
        lanes: contents('.lane'),
        open: all('.call.open').map(call => hover(call)),
        calls: [all('.call').length],
    };
    click('#timeline button', 'All');
    seen.calls.push(all('.call').length);
    const share = () =>
        all('.call.open rect')[0].getBBox().width / all('.chart svg')[0].viewBox.baseVal.width;
    seen.shortened = share();
    click('#timeline button', 'To scale');
    seen.toScale = share();
    click('.waiter:not(.culprit)');
    seen.chosen = chosenThread();
    return seen;
}

function overflow() {
    const [bar] = all('.stack.alarm .bar');
    const place = selector => bar.querySelector(selector).getBoundingClientRect();
    const box = bar.getBoundingClientRect();
    const height = selector => all(selector)[0].getBBox().y;
    return {
        rows: texts('.stack.alarm'),
        filled: place('.used').width / box.width,
        criticalAt: Math.round((place('.critical-line').left - box.left) / box.width * 100),
        courseFromTop: ['.mark', '.size', '.critical'].map(part => height(`.course ${part}`)),
        advice: texts('#stacks .advice'),
    };
}

function names() {
    const seen = {
        title: document.title,
        heading: contents('#culprit h3')[0],
        name: contents('#culprit .name')[0],
        signature: all('#culprit .name')[0].title,
        where: contents('#culprit .where')[0],
        call: hover(all('.call').pop())[0],
    };
    click('#culprit .frame', 'main');
    seen.line = contents('#culprit .here')[0];
    seen.strays = all('img, i, body b:not(.stack b)').length;
    return seen;
}

function large() {
    const seen = {
        legend: texts('#map .group'),
        hovered: hover(all('#map canvas')[0], ...pointOf(400, 64, 10)),
        waiters: texts('.waiter'),
        lanes: contents('.lane'),
        root: texts('.limb-head')[0],
    };
    click('#tree .tool', 'Open all');
    seen.sets = all('.limb-head .ranks').map(chip => chip.title);
    click('#map button', 'By stack');
    seen.byStack = texts('#map .group');
    const [clientX, clientY] = pointOf(77, 64, 10);
    all('#map canvas')[0].dispatchEvent(new MouseEvent('click', {clientX, clientY}));
    seen.filtered = {tool: texts('#tree .tool')[0], ends: texts('.end').length};
    return seen;
}

function killed() {
    return {
        calls: texts('#culprit .past'),
        line: texts('#culprit .here')[0],
        legend: texts('#map .group'),
        notes: texts('#notes li')
    };
}

function crowded() {
    return {remarks: texts('.limbs .remark'), blamed: texts('.end.blamed')};
}

function play(scene) {
    let seen = {};
    try {
        seen = scene();
    } catch (error) {
        errors.push(error.stack);
    }
    if (all('#plain').length) errors.push('the plain text is still there');
    if (document.documentElement.scrollWidth > innerWidth) errors.push('the page is too wide');
    const result = document.createElement('pre');
    result.id = 'seen';
    result.textContent = btoa(unescape(encodeURIComponent(JSON.stringify({...seen, errors}))));
    document.body.replaceChildren(result);
}
