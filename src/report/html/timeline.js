// The timeline: its zoom, its cursor and its controls.

const AXIS_HEIGHT = 20;
const TITLE_HEIGHT = 18;
const SHORTEST_VIEW = 200; // nanoseconds
const MOST_LISTED_STEPS = 500;

class Timeline {
    constructor(packed, guide, key) {
        const kinds =
            unpack(guide).rows.map(([ words, colour ]) => ({words : data.texts[words], colour}));
        this.lanes = unpack(packed).rows.map(row => new Lane(row, kinds));
        this.start = Math.min(...this.lanes.map(({slices}) => slices[0].start));
        this.end = Math.max(...this.lanes.map(({slices}) => slices[slices.length - 1].end));
        Object.assign(this, {key : `${key}.zoom`, kinds, cursor : null, anchor : null, lane : 0});
        this.svg = fill(canvas(1, 1, 'Timeline'), {class : 'timeline', tabindex : 0}, []);
        this.listen();
        this.legend = element('div');
        this.words = readout('Drag across the chart to zoom in. With the focus on it, the arrow ' +
                             'keys move a cursor, + and − zoom, and 0 shows all.');
        this.nodes = [ this.controls(), this.svg, this.legend, this.words ];
        address.watch(this.key, () => this.draw(this.width));
    }

    controls() {
        const stepLane = this.lanes.find(lane => lane.role === 'steps');
        const steps = (stepLane ? stepLane.slices : []).slice(0, MOST_LISTED_STEPS);
        const change = event => {
            const step = steps[event.target.selectedIndex - 1] || this;
            this.zoomTo(step.start, step.end);
        };
        this.steps = steps;
        this.chooser =
            element('select', {class : 'control', 'aria-label' : 'Zoom to a step', change},
                    element('option', {}, 'Zoom to a step'),
                    ...steps.map(step => element('option', {}, stepLane.nameOf(step))));
        this.chooser.hidden = steps.length < 2;
        return element('div', {class : 'controls'}, control('Zoom in', () => this.scale(0.5)),
                       control('Zoom out', () => this.scale(2)),
                       control('←', () => this.pan(-0.5), {'aria-label' : 'Earlier'}),
                       control('→', () => this.pan(0.5), {'aria-label' : 'Later'}),
                       control('Show all', () => this.zoomTo(this.start, this.end)), this.chooser);
    }

    listen() {
        const place = event => {
            const box = this.svg.getBoundingClientRect();
            const y = (event.clientY - box.top) * this.width / box.width;
            this.lane = Math.max(this.tops.filter(top => top - TITLE_HEIGHT <= y).length - 1, 0);
            this.point((event.clientX - box.left) * this.width / box.width);
        };
        const pointerdown = event => {
            place(event);
            this.anchor = this.cursor;
            this.svg.setPointerCapture(event.pointerId);
        };
        const pointerup = () => {
            const [left, right] = [ this.anchor, this.cursor ].sort((a, b) => a - b);
            const wasDragged = this.anchor !== null && right - left > 5;
            this.anchor = null;
            if (wasDragged) {
                this.zoomTo(this.timeAt(left), this.timeAt(right));
            }
        };
        fill(this.svg, {
            pointerdown,
            pointerup,
            pointermove : place,
            pointercancel : () => this.anchor = null,
            keydown : event => this.press(event)
        },
             []);
    }

    press(event) {
        const move = pixels => {
            const next = (this.cursor === null ? this.width / 2 : this.cursor) + pixels;
            if (next < 0 || next >= this.width) {
                this.pan(pixels / this.width);
            }
            this.point(next);
        };
        const climb = step => {
            this.lane = Math.max(0, Math.min(this.lane + step, this.lanes.length - 1));
            move(0);
        };
        const actions = {
            ArrowLeft : () => move(event.shiftKey ? -50 : -5),
            ArrowRight : () => move(event.shiftKey ? 50 : 5),
            ArrowUp : () => climb(-1),
            ArrowDown : () => climb(1),
            '+' : () => this.scale(0.5, this.cursor),
            '=' : () => this.scale(0.5, this.cursor),
            '-' : () => this.scale(2, this.cursor),
            '0' : () => this.zoomTo(this.start, this.end),
        };
        if (actions[event.key] && !event.ctrlKey && !event.metaKey && !event.altKey) {
            event.preventDefault();
            actions[event.key]();
        }
    }

    timeAt(pixel) {
        return this.from + (this.to - this.from) * pixel / this.width;
    }

    zoomTo(from, to, merges = false) {
        const length = Math.min(Math.max(to - from, SHORTEST_VIEW), this.end - this.start);
        const start = Math.round(Math.max(this.start, Math.min(from, this.end - length)));
        const isAll = length === this.end - this.start;
        address.set(this.key, isAll ? '' : `${start}_${start + Math.round(length)}`, merges);
        this.draw(this.width);
    }

    scale(factor, pixel = null) {
        const fixed = this.timeAt(pixel === null ? this.width / 2 : pixel);
        this.zoomTo(fixed - (fixed - this.from) * factor, fixed + (this.to - fixed) * factor, true);
    }

    pan(share) {
        const distance = share * (this.to - this.from);
        this.zoomTo(this.from + distance, this.to + distance, true);
    }

    point(pixel) {
        this.cursor = Math.max(0, Math.min(pixel, this.width - 1));
        const other = this.anchor === null ? this.cursor : this.anchor;
        const lane = this.lanes[this.lane];
        const time = this.timeAt(this.cursor);
        fill(this.marker,
             {x : Math.min(this.cursor, other), width : Math.abs(this.cursor - other) + 1}, []);
        this.words.textContent = `At ${formatTime(time)}, ${lane.title}: ${
            lane.describe(time, this.timeAt(this.cursor + 1))}`;
    }

    drawLegend() {
        const entries = new Map();
        const prefixes = {gpu : '', host : 'host: ', steps : 'step: ', path : 'critical path: '};
        for (const [role, prefix] of Object.entries(prefixes)) {
            const lanes = this.lanes.filter(lane => lane.role === role);
            const times = lanes.flatMap(lane => lane.timesIn(this.from, this.to));
            const whole = sum(times.map(([, time ]) => time));
            for (const [kind, parts] of groupBy(times, 0)) {
                const {words, colour} = this.kinds[kind];
                const share = formatShare(sum(parts.map(([, time ]) => time)), whole);
                if (!entries.has(colour) && words !== 'step') {
                    entries.set(colour, prefix + words + (role === 'gpu' ? ` ${share}` : ''));
                }
            }
        }
        this.legend.replaceChildren(
            legend([...entries ].map(([ colour, words ]) => [`cause${colour}`, words])));
    }

    draw(width) {
        const [from, to] = address.get(this.key).split('_').map(Number);
        const isZoomed = from >= this.start && to > from && to <= this.end;
        [this.from, this.to] = isZoomed ? [ from, to ] : [ this.start, this.end ];
        this.width = width;
        this.chooser.selectedIndex =
            this.steps.findIndex(step => step.start === from && step.end === to) + 1;
        let height = AXIS_HEIGHT;
        this.tops = this.lanes.map(lane => (height += TITLE_HEIGHT + lane.height) - lane.height);
        const x = linearScale(this.from, this.to, 0, width);
        this.marker = shape('rect', {class : 'marker', y : AXIS_HEIGHT - 4, height, width : 0});
        this.svg.setAttribute('viewBox', `0 0 ${width} ${height + 2}`);
        this.svg.replaceChildren(
            ...verticalGrid({scale : x, format : shortTime}, AXIS_HEIGHT - 4, height, 11, width),
            ...this.lanes.flatMap(
                (lane,
                 i) => [shape('text', {class : 'label', x : 0, y : this.tops[i] - 4}, lane.title),
                        ...lane.draw(this.from, this.to, x, width, this.tops[i])]),
            this.marker);
        this.drawLegend();
    }
}
