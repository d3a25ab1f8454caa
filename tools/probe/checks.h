/* The file checks of sluice-probe. Each function is collective, creates the file at `path` and deletes it. */
#ifndef SLUICE_TOOLS_PROBE_CHECKS_H
#define SLUICE_TOOLS_PROBE_CHECKS_H

/* Prints the file's info keys, which identify the MPI-IO implementation and its components. */
void identify_implementation(const char *path);

/* Prints the info keys, then checks collective I/O, the shared file pointer, file locks and close. */
void run_file_checks(const char *path);

#endif
