// Building the page. Text only ever becomes text nodes and attribute values, never markup.

/** @typedef {Node|string|null|false} Child */

/**
 * The first class, and each of the others that applies.
 * @param {string} first
 * @param {Record<string, unknown>} others
 */
function classesOf(first, others) {
    return [first, ...Object.keys(others).filter(name => others[name])].join(' ');
}

/** @param {Child[]} children */
function present(children) {
    return /** @type {Array<Node|string>} */ (children.filter(Boolean));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {...Child} children
 */
function html(tag, classes, ...children) {
    const element = document.createElement(tag);
    if (classes) element.className = classes;
    element.append(...present(children));
    return element;
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string|number>} attributes
 * @param {...Child} children
 */
function svg(tag, attributes, ...children) {
    const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
    element.append(...present(children));
    return element;
}

/**
 * @param {Element} element
 * @param {...Child} children
 */
function fill(element, ...children) {
    element.replaceChildren(...present(children));
}

/**
 * @param {string} classes
 * @param {() => void} action
 * @param {...Child} children
 */
function button(classes, action, ...children) {
    const element = html('button', classes, ...children);
    element.addEventListener('click', action);
    return element;
}

/**
 * Buttons of which one is pressed.
 * @template Value
 * @param {Array<[Value, string]>} options
 * @param {Value} first
 * @param {(value: Value) => void} action
 */
function choice(options, first, action) {
    /** @param {Value} chosen */
    const press = chosen => options.forEach(
        ([value], i) => buttons[i].setAttribute('aria-pressed', `${value === chosen}`));
    const buttons = options.map(([value, label]) => button('', () => {
                                    press(value);
                                    action(value);
                                }, label));
    press(first);
    return html('span', 'choice', ...buttons);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} tools
 * @param {...Child} children
 */
function card(id, title, tools, ...children) {
    const element = html(
        'section', 'card', html('div', 'card-head', html('h2', '', title), ...tools), ...children);
    element.id = id;
    return element;
}

/** @param {string} text */
function remark(text) {
    return html('p', 'remark', text);
}

const tooltip = html('div', 'tooltip');

/**
 * @param {HTMLElement|SVGElement} element
 * @param {(event: MouseEvent) => string[]} describe Lines, of which the first is the title.
 */
function addTooltip(element, describe) {
    element.addEventListener('mouseleave', () => fill(tooltip));
    element.addEventListener('mousemove', untyped => {
        const event = /** @type {MouseEvent} */ (untyped);
        fill(tooltip, ...describe(event).filter(Boolean).map(line => html('div', '', line)));
        const room = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
        const below = event.clientY + 18;
        const fits = below + tooltip.offsetHeight < innerHeight;
        tooltip.style.left = `${Math.min(event.clientX + 12, room)}px`;
        tooltip.style.top = `${fits ? below : event.clientY - tooltip.offsetHeight - 8}px`;
    });
}
