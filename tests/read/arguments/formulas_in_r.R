# Writes formulas.csv, some rows, and formulas_in_r.tsv, what lm() makes of random formulas on them.
# Run it in this folder: Rscript formulas_in_r.R [how many formulas]
set.seed(1)
count <- as.integer(c(commandArgs(TRUE), 400)[1])
n <- 150
rows <- data.frame(
  x = round(rnorm(n), 2), z = round(rnorm(n), 2), w = round(runif(n, 1, 3), 2),
  a = sample(c("p", "q", "r"), n, TRUE), b = sample(c("s", "t"), n, TRUE), l = runif(n) < 0.5
)
rows$y <- round(with(rows, 3 + x * z + w * l + (a == "q") * x + (b == "t") + rnorm(n)), 2)
write.csv(rows, "formulas.csv", row.names = FALSE, quote = FALSE)

pick <- function(weights) sample(names(weights), 1, prob = weights)
leaves <- c(
  x = 6, z = 4, w = 2, a = 6, b = 5, l = 2, "I(x > 0)" = 3, "I(z^2)" = 1, "log(w)" = 1, "scale(w)" = 1,
  "factor(b)" = 0.3, "I(-x^2 + 2 * z / w)" = 0.3, "offset(w)" = 0.7, "offset(2 * z)" = 0.3, "." = 0.5
)
signs <- c(" + " = 10, ":" = 6, " * " = 3, " - " = 2, " / " = 1.5, " %in% " = 1)

right_side <- function(size) {
  if (size == 1) return(pick(leaves))
  left <- sample(size - 1, 1)
  text <- paste0(right_side(left), pick(signs), right_side(size - left))
  shapes <- c(
    "%s" = 20, "(%s)" = 6, "(%s)^2" = 1.5, "(%s)^3" = 0.5, "0 + %s" = 1.5, "-1 + %s" = 0.5,
    "(%s - 1)" = 1, "(%s + 0)" = 0.5, "(%s + 1)" = 0.7, "(%s - 0)" = 0.3, "(%s + -1)" = 0.3
  )
  sprintf(pick(shapes), text)
}

formulas <- unique(replicate(2 * count, paste("y ~", right_side(sample(2:6, 1)))))[seq_len(count)]
fits <- lapply(formulas, function(text) {
  fit <- lm(as.formula(text), rows)
  data.frame(formula = text, columns = length(coef(fit)), rank = fit$rank, squares = signif(deviance(fit), 12))
})
write.table(do.call(rbind, fits), "formulas_in_r.tsv", sep = "\t", row.names = FALSE, quote = FALSE)
