// Stands in for "node:process". Importing that reads the console's title, and on Windows Node aborts if it is empty.
// It is JavaScript because it is bundled, and never run as a script.
export default globalThis.process;
