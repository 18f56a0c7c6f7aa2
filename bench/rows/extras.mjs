// What no peer has, through each interface, small and large.
import { rate, startUp } from "../measures.mjs";
import { call, echo, fewAtOnce, inTurn, listTools, rowsOf, varied } from "./work.mjs";

const request = (method, params, read, expected) => varied(() => ({ method, params, read, expected }));
const read = (uri, length) => request("resources/read", { uri }, ({ contents }) => contents[0].text.length, length);

const withNulls = (count) =>
  varied(() =>
    call("count_absent", { notes: Array.from({ length: count }, (_, id) => ({ id, note: null })) }, `${count}`),
  );
const listSkills = (count) => request("skills/list", {}, ({ skills }) => skills.length, count);
const getSkill = (count) =>
  request("skills/get", { uri: `skill://skill-${count - 1}/SKILL.md` }, ({ skill }) => skill.resources.length, 2);

/** The ten tools, `count_absent`, and the two that have a page. */
const OTHER_TOOLS = 13;
const holding = (count) => ({ offered: count, skills: count });

const FEATURES = [
  {
    name: "offered-list",
    title: (n) => `List ${n} tools by caller, of which half are offered`,
    work: (n) => listTools(OTHER_TOOLS + n / 2),
    measure: inTurn,
  },
  {
    name: "offered-call",
    title: (n) => `Call the last of ${n} tools by caller`,
    work: (n) => echo(16, `offered_${n - 1}`),
    sizes: [1000],
    measure: rate,
  },
  { name: "nulls", title: (n) => `Arguments with ${n} nulls that are taken as absent`, work: withNulls },
  { name: "skills-list", title: (n) => `List ${n} skills`, work: listSkills, measure: inTurn },
  { name: "skills-get", title: (n) => `Get the last of ${n} skills`, work: getSkill, sizes: [1000], measure: rate },
  {
    name: "skills-start",
    title: (n) => `Spawn to a list of ${n} skills`,
    work: listSkills,
    ways: ["stdio-modern"],
    setup: (skills) => ({ skills }),
    measure: startUp,
  },
  {
    name: "app-page",
    title: (n) => `Read an App's page of ${n} bytes`,
    work: (n) => read(`ui://app/show_${n}`, n),
    sizes: [1000, 500_000],
    setup: () => holding(10),
  },
];

const usual = { sizes: [10, 1000], ways: ["stdio-modern", "http-modern"], setup: holding, measure: fewAtOnce };
export const extras = rowsOf(FEATURES.map((feature) => ({ ...usual, servers: ["barewire"], isNew: true, ...feature })));
