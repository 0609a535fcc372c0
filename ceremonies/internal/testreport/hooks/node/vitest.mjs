export default globalThis[Symbol.for('scrum.vitest')];
