# Writes simulated.csv and answers.json, which test_against_r.py reads. Run from this folder:
#   Rscript generate.R
# It needs pROC, survival, riskRegression, prodlim, cvAUC, metafor and jsonlite.
suppressMessages({
  library(pROC); library(survival); library(riskRegression); library(prodlim); library(cvAUC)
})

set.seed(1)
n <- 150
signal <- rnorm(n)
onset <- ceiling(rexp(n, exp(signal) / 12))
rival <- ceiling(rexp(n, 1 / 50))
lost <- ceiling(runif(n, 0, 40))
d <- data.frame(
  y = rbinom(n, 1, plogis(1.5 * signal - 0.5)),
  a = round(signal + rnorm(n, sd = 0.5), 1),
  b = round(signal + rnorm(n)),
  untied = round(signal + rnorm(n), 8),
  time = pmin(onset, rival, lost),
  w = round(runif(n, 0.5, 2), 2),
  site = rep(1:3, 50),
  id = rep(1:75, each = 2)
)
d$status <- ifelse(onset == d$time, 1, ifelse(rival == d$time, 2, 0))
d$event <- as.integer(d$status > 0)
d$entry <- floor(d$time * runif(n, 0, 0.7))
d$fold <- d$id %% 5
write.csv(d, "simulated.csv", row.names = FALSE)

curve <- function(score, rows = TRUE) roc(d$y[rows], score[rows], levels = 0:1, direction = "<")
a <- curve(d$a)
test <- function(x) unname(c(x$statistic, x$p.value))
index <- function(formula, ...) {
  fit <- eval(substitute(concordance(formula, data = d, reverse = TRUE, ...)))
  counts <- if (is.matrix(fit$count)) colSums(fit$count) else fit$count
  unname(c(fit$concordance, sqrt(fit$var), counts))
}
over_time <- function(formula, ...) {
  found <- Score(list(a = d$a, b = d$b), formula, data = d, times = c(4, 10, 20), metrics = "auc",
                 null.model = FALSE, cens.model = "km", ...)$AUC
  c(found$score$AUC[1:3], found$score$se[1:3], -found$contrasts$delta.AUC, found$contrasts$se)
}
folds <- function(x) c(x$cvAUC, x$se)

# Centres pooled on the scale of the AUC, with each one's score variance at their common value.
pooled <- function(scores) {
  curves <- lapply(split(seq_len(nrow(d)), d$fold), function(rows) curve(scores, rows))
  area <- sapply(curves, function(r) as.numeric(auc(r)))
  k <- sapply(curves, function(r) min(length(r$cases), length(r$controls)))
  q <- (sapply(curves, var) + 1 / (3 * k^2)) / (area * (1 - area) + 1 / (2 * k))
  common <- weighted.mean(area, 1 / q)
  fit <- metafor::rma(area, q * common * (1 - common), method = "PM", test = "adhoc",
                      control = list(tol = 1e-15))
  c(as.numeric(fit$beta), fit$se, fit$ci.lb, fit$tau2, fit$I2 / 100)
}

answers <- list(
  pooled_alike = pooled(d$a),
  pooled_apart = pooled(d$a - d$y * (d$fold %% 2) * 1.5),
  auc = c(auc(a), sqrt(var(a)), ci.auc(a)[c(1, 3)]),
  paired = test(roc.test(a, curve(d$b), method = "delong")),
  unpaired = test(roc.test(curve(d$a, d$site == 1), curve(d$a, d$site > 1), paired = FALSE)),
  partial = c(auc(a, partial.auc = c(0.95, 0.7)),
              auc(a, partial.auc = c(1, 0.8), partial.auc.focus = "se", partial.auc.correct = TRUE)),
  youden = unname(unlist(coords(curve(d$untied), "best", ret = c("sensitivity", "specificity")))),
  power = power.roc.test(auc = 0.7, ncases = 30, ncontrols = 45)$power,
  mann_whitney = test(wilcox.test(d$b[d$y == 1], d$b[d$y == 0], exact = FALSE)),
  cv = folds(ci.cvAUC(d$untied, d$y, folds = d$fold)),
  cv_clusters = folds(ci.pooled.cvAUC(split(d$untied, d$fold), split(d$y, d$fold),
                                      ids = split(d$id, d$fold))),
  harrell = index(Surv(time, event) ~ a),
  uno = index(Surv(time, event) ~ a, timewt = "n/G2", ymax = 20),
  peto = index(Surv(time, event) ~ a + strata(site), timewt = "S", weights = w),
  equal = index(Surv(time, event) ~ a, timewt = "I"),
  entry = index(Surv(entry, time, event) ~ a, cluster = id),
  dynamic = over_time(Hist(time, event) ~ 1),
  competing = over_time(Hist(time, status) ~ 1, cause = 1)
)
packages <- c("pROC", "survival", "riskRegression", "cvAUC", "metafor")
versions <- sapply(packages, function(name) as.character(packageVersion(name)), simplify = FALSE)
jsonlite::write_json(list(versions = versions, answers = answers), "answers.json",
                     digits = I(17), auto_unbox = TRUE, pretty = TRUE)
