// Numbers and times for people.

/** @type {[number, string][]} */
const DECIMAL = [
  [1e15, "P"],
  [1e12, "T"],
  [1e9, "G"],
  [1e6, "M"],
  [1e3, "k"],
];
/** @type {[number, string][]} */
const BINARY = [
  [2 ** 40, "Ti"],
  [2 ** 30, "Gi"],
  [2 ** 20, "Mi"],
  [2 ** 10, "Ki"],
];
/** @type {[number, string][]} */
const NANOSECONDS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
];

/**
 * @param {number} value
 * @param {number} digits significant ones, though a whole number keeps all of its own
 */
function rounded(value, digits) {
  return String(Math.abs(value) >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits));
}

/**
 * A value with its unit, which may end in /s: 1.5 MiB/s, 12.3k, 2.4 GHz.
 * @param {number | null | undefined} value
 * @param {string | null} unit
 * @param {number} digits
 */
export function quantity(value, unit = null, digits = 4) {
  if (value == null) return "–";
  const [, base = "", rate = ""] = /^(.*?)(\/s)?$/s.exec(unit ?? "") ?? [];
  const percent = base === "%" || base === "percent";
  const steps = base === "B" ? BINARY : base === "ns" ? NANOSECONDS : percent ? [] : DECIMAL;
  const [size, prefix] = steps.find(([least]) => Math.abs(value) >= least) ?? [1, ""];
  const number = rounded(value / size, digits);
  if (percent) return `${number}%${rate}`;
  if (base === "ns") return `${number} ${prefix || "ns"}${rate}`;
  if (base === "B" || base === "Hz") return `${number} ${prefix}${base}${rate}`;
  return `${number}${prefix}${base && ` ${base}`}${rate}`;
}

/** @param {string | null} unit @returns {string | null} without any /s, if it fits an axis */
export function shortUnit(unit) {
  const base = (unit ?? "").replace(/\/s$/, "");
  return ["B", "Hz", "ns", "s", "%", "percent"].includes(base) ? base : null;
}

/**
 * The same where space is short, and a long unit is given elsewhere.
 * @param {number} value
 * @param {string | null} unit
 * @param {number} digits
 */
export function axisQuantity(value, unit, digits = 4) {
  return quantity(value, shortUnit(unit), digits);
}

/** @param {number} seconds a length of time: 100 ms, 4.2 s, 1h 08m */
export function duration(seconds) {
  if (seconds < 120) return seconds === 0 ? "0 s" : quantity(seconds * 1e9, "ns", 3);
  const whole = Math.round(seconds);
  /** @param {number} part */
  const two = (part) => String(Math.floor(part) % 60).padStart(2, "0");
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${two(whole)}s`;
  return `${Math.floor(whole / 3600)}h ${two(whole / 60)}m`;
}

/**
 * A moment of a capture: 12.5 s, 2:05, 1:02:05.25.
 * @param {number} seconds since its start
 * @param {number} resolution the smallest difference that must show
 */
export function moment(seconds, resolution) {
  const decimals = Math.min(9, Math.max(0, Math.ceil(-Math.log10(resolution) - 1e-9)));
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  const tail = fraction ? `.${fraction}` : "";
  if (+whole < 60) return `${whole}${tail} s`;
  const parts = [Math.floor(+whole / 3600), Math.floor(+whole / 60) % 60, +whole % 60];
  return (
    parts
      .slice(parts[0] ? 0 : 1)
      .map((part, i) => String(part).padStart(i ? 2 : 1, "0"))
      .join(":") + tail
  );
}

/** @param {string} timestamp in RFC 3339 */
export function localTime(timestamp) {
  return new Date(timestamp).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
}

/**
 * @param {number} number
 * @param {string} noun in the singular
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} word as a shell must be given it */
export function shellWord(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {string | null | undefined} cpuid which for x86 and RISC-V is an id or a pattern */
export function isArmCpuid(cpuid) {
  return /^0x[0-9a-f]{5}$/.test(cpuid ?? "");
}
