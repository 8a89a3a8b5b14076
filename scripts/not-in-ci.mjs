// Stands in for `is-in-ci` in the bundle. With CI set, Ink draws nothing until it exits, which would hide the question.
export default false;
