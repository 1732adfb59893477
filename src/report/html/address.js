// What the reader has opened, sorted, searched and zoomed. It is kept after the address's #, so
// that a link shows the same and Back undoes a change.

const address = {
    state : new URLSearchParams(),
    listeners : [],
    lastChanged : null,

    read() {
        const hash = location.hash.slice(1);
        this.state = new URLSearchParams(hash && !hash.includes('=') ? `at=${hash}` : hash);
        this.lastChanged = null;
    },

    get(key) {
        return this.state.get(key) || '';
    },

    // With `merges`, a run of changes to one key, as in typing, is one step for Back.
    set(key, value, merges = false) {
        if (value) {
            this.state.set(key, value);
        } else {
            this.state.delete(key);
        }
        this.write(merges && this.lastChanged === key);
        this.lastChanged = key;
    },

    write(replaces) {
        try {
            history[replaces ? 'replaceState' : 'pushState'](null, '', `#${this.state}`);
        } catch (error) {
            // A sandboxed frame has no history, and the page works without it.
        }
    },

    // Calls `redraw` when the address changes and any key that starts with `prefix` differs.
    watch(prefix, redraw) {
        this.listeners.push({prefix, redraw});
    },

    follow() {
        const part = (state, prefix) =>
            JSON.stringify([...state ].filter(([ key ]) => key.startsWith(prefix)));
        const before = this.state;
        this.read();
        for (const {prefix, redraw} of this.listeners) {
            if (part(before, prefix) !== part(this.state, prefix)) {
                redraw();
            }
        }
    },
};

address.read();
