/* With -DLIBRARY, an MPI whose interface nobody knows. Without, a program that uses it. */
int MPI_Init(void *argc, void *argv);
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                 long k, long l);
int MPI_Finalize(void);

#ifdef LIBRARY
int MPI_Init(void *argc, void *argv)
{
    return argc || argv;
}

int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                 long k, long l)
{
    return (int)(a + b + c + d + e + f + g + h + i + j + k + l);
}

int MPI_Finalize(void)
{
    return 0;
}
#else
int main(void)
{
    return MPI_Init(0, 0) || MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) != 78 ||
           MPI_Finalize();
}
#endif
