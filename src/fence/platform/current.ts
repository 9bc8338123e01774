import { linux } from './linux.js';
import { macos } from './macos.js';
import type { Platform } from './platform.js';
import { posix } from './posix.js';
import { windows } from './windows.js';

const PLATFORMS: Partial<Record<NodeJS.Platform, Platform>> = { linux, darwin: macos, win32: windows };

export const platform: Platform = PLATFORMS[process.platform] ?? posix;
