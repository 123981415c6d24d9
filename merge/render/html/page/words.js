// Numbers and names, worded as the text report words them.

/**
 * @param {number} count
 * @param {string} noun
 */
function countWords(count, noun) {
    return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} value
 * @param {string} unit
 */
function amountWords(value, unit) {
    return `${value.toFixed(value >= 9.95 || Number.isInteger(value) ? 0 : 1)} ${unit}`;
}

/** @param {number} bytes */
function bytesWords(bytes) {
    const units = ['bytes', 'KiB', 'MiB', 'GiB', 'TiB'];
    const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
    return amountWords(bytes / 1024 ** power, units[power]);
}

/** @param {number} seconds */
function durationWords(seconds) {
    if (!(seconds > 0)) return '0 s';
    if (seconds < 1e-3) return amountWords(seconds * 1e6, 'µs');
    if (seconds < 1) return amountWords(seconds * 1e3, 'ms');
    if (seconds < 120) return amountWords(seconds, 's');
    return seconds < 7200 ? amountWords(seconds / 60, 'min') : amountWords(seconds / 3600, 'h');
}

/** @param {Thread} thread */
function threadWords(thread) {
    return `Rank ${thread.rank}, ${thread.label}`;
}

/** @param {?number} place */
function whereWords(place) {
    return place === null ? '' : data.places[place].where;
}

/**
 * @param {string} text
 * @param {number} most
 */
function clipped(text, most) {
    return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}
