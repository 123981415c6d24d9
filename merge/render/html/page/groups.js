// The two ways to sort ranks into classes for the map: by what they do, and by their stacks.

/** @typedef {{ranks: Ranks, colour: string, text: string, place: ?number}} Colouring */

const CLASS_COLOURS = 9;

/**
 * @param {Group} group
 * @param {string} colour
 * @return {Colouring}
 */
function colouring({ranks, text, place}, colour) {
    return {ranks: ranksOf(ranks), colour, text, place};
}

/** The largest class comes last, and gets the calmest colour. */
function groupsByActivity() {
    let classes = data.groups.filter(group => group.role === 'class').length;
    return data.groups.map(
        group =>
            colouring(group, group.role === 'class' ? `--class-${--classes}` : `--${group.role}`));
}

/**
 * Ranks that have threads in the very same classes, each set with its rarest class.
 * @param {ThreadClass[]} classes The rarest first.
 */
function alikeRanks(classes) {
    /** @type {Map<number, number>} */
    const kindOfRank = new Map();
    /** @type {ThreadClass[]} */
    const rarest = [];
    for (const each of classes) {
        /** @type {Map<number|undefined, number>} */
        const splits = new Map();
        for (const [first, last] of ranksOf(each.ranks)) {
            for (let rank = first; rank <= last; rank++) {
                const old = kindOfRank.get(rank);
                const kind =
                    splits.get(old) ?? rarest.push(old === undefined ? each : rarest[old]) - 1;
                splits.set(old, kind);
                kindOfRank.set(rank, kind);
            }
        }
    }
    const sets = rarest.map(example => ({example, ranks: /** @type {Ranks} */ ([])}));
    for (const [rank, kind] of [...kindOfRank].sort((a, b) => a[0] - b[0])) {
        const last = sets[kind].ranks[sets[kind].ranks.length - 1];
        if (last?.[1] === rank - 1)
            last[1] = rank;
        else
            sets[kind].ranks.push([rank, rank]);
    }
    return sets.filter(set => set.ranks.length);
}

/**
 * The frame at which the class parts from all other ranks; null if it never does.
 * @param {ThreadClass} owner
 */
function partingPlace(owner) {
    const count = ranksCount(ranksOf(owner.ranks));
    for (let {limbs} = callTree('user');;) {
        const limb = limbs.find(each => each.classes.includes(owner));
        if (!limb) return null;
        if (limb.depth > 0 && ranksCount(limbRanks(limb)) === count) return limb.steps[0][0];
        limbs = limb.limbs;
    }
}

/** Of too many, the rarest and the most common. */
function groupsByStack() {
    const culprits = ranksOf(data.verdict.ranks);
    const isOnlyCulprits = /** @param {Ranks} ranks */ ranks =>
        ranksCount(ranksJoin(ranks, culprits)) === ranksCount(culprits);
    const marksCulprits = ranksCount(culprits) < data.size;
    const sets = alikeRanks(data.trees.user.classes)
                     .filter(set => !marksCulprits || !isOnlyCulprits(set.ranks))
                     .sort((a, b) => ranksCount(a.ranks) - ranksCount(b.ranks));
    sets.splice(CLASS_COLOURS >> 1, Math.max(sets.length - CLASS_COLOURS, 0));
    const classes = sets.map(({example, ranks}, i) => {
        const parting = partingPlace(example);
        return {
            ranks,
            colour: `--class-${sets.length - 1 - i}`,
            text: parting === null ? example.activity : `through ${data.places[parting].name}`,
            place: parting ?? data.threads[example.thread].place,
        };
    });
    const others =
        data.groups.filter(({role}) => role !== 'class' && (role !== 'culprit' || marksCulprits));
    return [...others.map(group => colouring(group, `--${group.role}`)), ...classes];
}
