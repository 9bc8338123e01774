// Stands in for "node:process". Importing that reads the console's title, and on Windows Node aborts if it is empty.
export default globalThis.process;
