// The flame graph. Choosing a box gives it the whole width.

const FLAME_LINE = 20; // pixels
const NARROWEST_BOX = 2;

class Flame {
    // Each row is followed by its children. Frame 0 stands for the whole.
    constructor(packed, _, key) {
        const root = {name : 'All', total : 0, start : 0, depth : 0, children : [], place : 0};
        const path = [ root ];
        this.frames = [ root ];
        for (const [name, depth, total] of unpack(packed).rows) {
            const parent = path[depth];
            const before = parent.children[parent.children.length - 1];
            const start = before ? before.start + before.total : parent.start;
            const place = this.frames.length;
            path[depth + 1] = {
                name : data.texts[name],
                total,
                start,
                depth : depth + 1,
                children : [],
                parent,
                place
            };
            parent.children.push(path[depth + 1]);
            this.frames.push(path[depth + 1]);
        }
        root.total = sum(root.children.map(child => child.total));
        this.key = `${key}.zoom`;
        this.graph = element('div', {class : 'flame', keydown : event => this.press(event)});
        this.words = readout('With the focus on a box, the arrow keys move and Enter enlarges.');
        this.nodes = [ this.graph, this.words ];
        address.watch(this.key, () => this.draw(this.width));
    }

    describe(frame) {
        const share = formatShare(frame.total, this.frames[0].total);
        return `${formatTime(frame.total)} (${share}): ${shortened(frame.name, 400)}`;
    }

    press(event) {
        const frame = this.frames[event.target.dataset.key];
        const level = [...this.boxes.keys() ].filter(other => other.depth === frame.depth);
        const next = {
            ArrowUp : frame.parent,
            ArrowDown : frame.children.find(child => this.boxes.has(child)),
            ArrowLeft : level[level.indexOf(frame) - 1],
            ArrowRight : level[level.indexOf(frame) + 1],
        };
        if (event.key in next) {
            event.preventDefault();
            this.boxes.get(next[event.key] || frame).focus();
        }
    }

    // One name always has one colour, and what has no parts is set apart.
    colourOf(frame) {
        const hash = [...frame.name.replace(/\d+/g, '').slice(0, 60) ].reduce(
            (value, letter) => (value * 31 + letter.charCodeAt(0)) % 997, 0);
        return frame.name === '(unattributed)' || !frame.parent ? 'plain'
               : frame.children.length                          ? `warm${hash % 4}`
                                                                : 'leaf';
    }

    addBox(frame, left, share) {
        const click = () => {
            address.set(this.key, frame.place ? String(frame.place) : '');
            this.draw(this.width);
        };
        const tell = () => this.words.textContent = this.describe(frame);
        const focus = event => {
            this.boxes.forEach(box => box.tabIndex = box === event.target ? 0 : -1);
            tell();
        };
        const style = {
            left : `${100 * left}%`,
            width : `${100 * share}%`,
            top : `${frame.depth * FLAME_LINE}px`
        };
        this.boxes.set(frame, element('button', {
                           class : this.colourOf(frame),
                           tabindex : frame.parent ? -1 : 0,
                           'data-key' : frame.place,
                           'aria-label' : this.describe(frame),
                           pointerenter : tell,
                           focus,
                           click,
                           style
                       },
                                      share * this.width > 24 ? shortened(frame.name, 200) : ''));
    }

    draw(width) {
        const chosen = this.frames[Number(address.get(this.key))] || this.frames[0];
        Object.assign(this, {width, boxes : new Map()});
        for (let frame = chosen.parent; frame; frame = frame.parent) {
            this.addBox(frame, 0, 1);
        }
        const add = frame => {
            const share = frame.total / chosen.total;
            if (share * width >= NARROWEST_BOX) {
                this.addBox(frame, (frame.start - chosen.start) / chosen.total, share);
                frame.children.forEach(add);
            }
        };
        add(chosen);
        const depth = largest([...this.boxes.keys() ].map(frame => frame.depth));
        this.graph.style.height = `${(depth + 1) * FLAME_LINE}px`;
        keepingFocus(this.graph, () => this.graph.replaceChildren(...this.boxes.values()));
    }
}
