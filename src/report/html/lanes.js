// One lane of the timeline. It is drawn by the column of pixels, so its size does not slow it.

const LABEL_FROM = 44; // pixels
const BORDER_FROM = 5;
const LETTER_WIDTH = 6.4;

class Lane {
    // Each row is a part of a slice. One with a gap opens the next slice.
    constructor([ title, role, packed ], kinds) {
        Object.assign(this,
                      {title : data.texts[title], role : data.texts[role], kinds, slices : []});
        let start = 0;
        for (const [gap, time, kind, name, pieces, length] of unpack(packed).rows) {
            if (gap !== null) {
                start += gap;
                this.slices.push({start, end : start + (length || time), name, pieces, parts : []});
            }
            this.slices[this.slices.length - 1].parts.push([ kind, time ]);
        }
        this.height = {steps : 20, gpu : 44}[this.role] || 24;
    }

    slicesIn(from, to) {
        return this.slices.filter(slice => slice.end > from && slice.start < to);
    }

    // The time of each kind, the most first. A summary counts in proportion where it is cut.
    timesIn(from, to) {
        const times = new Map();
        for (const {start, end, parts} of this.slicesIn(from, to)) {
            const share = (Math.min(end, to) - Math.max(start, from)) / (end - start);
            for (const [kind, time] of parts) {
                const {words} = this.kinds[kind];
                times.set(words, [ kind, (times.get(words) || [ 0, 0 ])[1] + time * share ]);
            }
        }
        return [...times.values() ].sort((a, b) => b[1] - a[1]);
    }

    nameOf(slice) {
        return slice.name === null ? this.kinds[slice.parts[0][0]].words : data.texts[slice.name];
    }

    describe(from, to) {
        const slices = this.slicesIn(from, to);
        if (!slices.length) {
            return 'nothing';
        }
        const [first] = slices;
        if (slices.length === 1 && !first.pieces) {
            const {words} = this.kinds[first.parts[0][0]];
            const what = [ words === 'step' ? '' : words, data.texts[first.name] ].filter(Boolean);
            return `${shortened(what.join(', '), 160)}, for ${formatTime(first.end - first.start)}`;
        }
        const [start, end] = slices.length > 1 ? [ from, to ] : [ first.start, first.end ];
        const shares = this.timesIn(start, end)
                           .slice(0, 3)
                           .map(([ kind, time ]) =>
                                    `${this.kinds[kind].words} ${formatShare(time, end - start)}`);
        const widest = slices.reduce((a, b) => b.end - b.start > a.end - a.start ? b : a);
        return `a summary of ${formatTime(end - start)}: ${shares.join(', ')}; it includes ${
            shortened(this.nameOf(widest), 80)}`;
    }

    // For each colour, the share of each column of pixels that it fills.
    columns(slices, x, width) {
        const shares = new Map();
        for (const {start, end, parts} of slices) {
            const [left, right] = [ Math.max(x(start), 0), Math.min(x(end), width) ];
            for (const [kind, time] of parts) {
                const {colour} = this.kinds[kind];
                if (!shares.has(colour)) {
                    shares.set(colour, new Float32Array(width));
                }
                const row = shares.get(colour);
                for (let at = Math.floor(left); at < right; at++) {
                    row[at] +=
                        (Math.min(right, at + 1) - Math.max(left, at)) * time / (end - start);
                }
            }
        }
        return [...shares ].sort(([ a ], [ b ]) => a - b);
    }

    draw(from, to, x, width, top) {
        const slices = this.slicesIn(from, to);
        const floors = new Float32Array(width);
        const y = share => (top + this.height * (1 - Math.min(share, 1))).toFixed(1);
        const nodes =
            [ shape('rect', {class : 'track', x : 0, y : top, width, height : this.height}) ];
        for (const [colour, shares] of this.columns(slices, x, width)) {
            let outline = '';
            for (let at = 0, end = 0; at < width; at = end) {
                while (end < width && shares[end] === shares[at] && floors[end] === floors[at]) {
                    end++;
                }
                outline +=
                    shares[at] > 0.001
                        ? `M${at} ${y(floors[at])}H${end}V${y(floors[at] + shares[at])}H${at}z`
                        : '';
            }
            shares.forEach((share, at) => floors[at] += share);
            nodes.push(shape('path', {class : `cause${colour}`, d : outline}));
        }
        return [...nodes, ...this.labels(slices, x, width, top) ];
    }

    labels(slices, x, width, top) {
        const nodes = [];
        let borders = '';
        for (const slice of slices.filter(({pieces}) => !pieces)) {
            const [left, right] = [ Math.max(x(slice.start), 0), Math.min(x(slice.end), width) ];
            borders +=
                right - left >= BORDER_FROM ? `M${right.toFixed(1)} ${top}v${this.height}` : '';
            if (right - left >= LABEL_FROM) {
                nodes.push(shape(
                    'text', {class : 'inside', x : left + 4, y : top + this.height / 2 + 4},
                    shortened(this.nameOf(slice), Math.floor((right - left - 6) / LETTER_WIDTH))));
            }
        }
        return [ shape('path', {class : 'borders', d : borders}), ...nodes ];
    }
}
