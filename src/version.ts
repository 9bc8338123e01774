/** Set by the build, from package.json. */
declare const FILEJACK_VERSION: string;

export const VERSION: string = FILEJACK_VERSION;
