/* The solver for a wide fit with a ridge penalty, whose systems have one equation for each row. */
#ifndef GPUGRAPH_DUAL_NEWTON_H
#define GPUGRAPH_DUAL_NEWTON_H

#include "fit/fits.h"
#include "fit/solvers/wide_fit.h"

/*
 * Returns whether it replaced the fit's point by a verified optimum. It fails where l2 is 0 or too small for
 * the data. With `is_warm`, the point must be optimal for a nearby l1.
 */
[[nodiscard]] bool try_solve_dual(WideFit *fit, bool is_warm, FitDiagnostics *diagnostics);

#endif
